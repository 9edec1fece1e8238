"""Class hierarchies: a benchmark's own, or a CSV of names from fine to coarse."""

import csv
import io
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from focus_mm.utils.errors import InputError, name_some

from .benchmarks import Benchmark
from .class_names import name_key

FILE_NAME = 'hierarchy.csv'
"""In a data root: the hierarchy of its classes."""
Row = tuple[str, Sequence[str]]
"""A place, for errors, and a class followed by its ancestors."""


@dataclass(frozen=True)
class Hierarchy:
    """A tree of classes."""

    origin: str
    lineages: dict[str, Sequence[str]]
    """By a class's name key: its name, and then those of its ancestors."""

    @classmethod
    def from_rows(cls, origin: str, rows: Iterable[Row]) -> 'Hierarchy':
        """Refuse rows that give a name two parents. A row may be repeated."""
        parents: dict[tuple[int, str], tuple[str, str]] = {}
        lineages = {}
        for place, names in rows:
            for level, (child, parent) in enumerate(pairwise(names)):
                other, other_place = parents.setdefault((level, name_key(child)), (parent, place))
                if name_key(other) != name_key(parent):
                    raise InputError(
                        f'{origin} is not a tree: {child!r} is under {parent!r} in {place}, but '
                        f'under {other!r} in {other_place}. Give each name one parent, and '
                        'order the columns from fine to coarse.'
                    )
            lineages[name_key(names[0])] = names
        return cls(origin, lineages)

    def ancestors(self, classes: Sequence[str]) -> list[list[int]]:
        """For each coarser level, number the ancestors of ``classes`` from 0."""
        if absent := [repr(name) for name in classes if name_key(name) not in self.lineages]:
            raise InputError(
                f'{self.origin} has no row for {name_some(absent)}. Each class needs one, with '
                'its name in the first column.'
            )
        levels = []
        for names in zip(*(self.lineages[name_key(name)][1:] for name in classes), strict=True):
            numbers: dict[str, int] = {}
            levels.append([numbers.setdefault(name_key(name), len(numbers)) for name in names])
        return levels


def find_hierarchy(
    file: str | Path | None, data_root: Path, benchmark: Benchmark | None
) -> Hierarchy:
    """Take the named file, or else the data root's, or else the benchmark's hierarchy."""
    if file:
        return read_hierarchy(Path(file))
    if (own := data_root / FILE_NAME).exists():
        return read_hierarchy(own)
    if benchmark and benchmark.hierarchy:
        table = zip(benchmark.classes, *benchmark.hierarchy.values(), strict=True)
        return Hierarchy(benchmark.name, {name_key(row[0]): list(map(str, row)) for row in table})
    remedy = 'Write it, with a row for each class: its name, then its ancestors'
    if benchmark and benchmark.name == 'fgvc_aircraft':
        remedy = 'focus-mm prepare-data writes it, if the download has its family and maker files'
    raise InputError(f'{own} not found. {remedy}.')


def read_hierarchy(file: Path) -> Hierarchy:
    """Read a CSV as a spreadsheet saves it. A header is just a row for a class that is not used."""
    if not file.is_file():
        raise InputError(f'The hierarchy {file} not found. Give the path of a CSV file.')
    try:
        text = file.read_text(encoding='utf-8-sig')
        table = max((_cells(text, mark) for mark in '\t;,'), key=_num_split_rows)
    except (UnicodeError, csv.Error) as error:
        raise InputError(f'Cannot read {file} ({error}). Save it as "CSV UTF-8".') from error
    return Hierarchy.from_rows(str(file), _full_rows(file, table))


def _cells(text: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _num_split_rows(table: list[list[str]]) -> int:
    return sum(len(_filled(row)) > 1 for row in table)


def _full_rows(file: Path, table: list[list[str]]) -> Iterable[Row]:
    """Skip empty rows and columns, and titles above the table. Refuse a row unlike the others."""
    rows = [(number, row) for number, row in enumerate(table, start=1) if any(row)]
    while rows and len(_filled(rows[0][1])) == 1:
        del rows[0]
    if not rows:
        raise InputError(
            f'{file} has no row of two names or more. Write a class and then its ancestors, '
            'with commas or semicolons between them.'
        )
    usual = statistics.mode(_filled(row) for _, row in rows)
    for number, row in rows:
        names = [cell for cell in row if cell]
        if _filled(row) != usual:
            raise InputError(
                f'{file}, row {number} ({names[0]!r}) has names in columns {list(_filled(row))}, '
                f'and most rows in {list(usual)}. Give each class one name at every level.'
            )
        yield f'row {number}', names


def _filled(row: list[str]) -> tuple[int, ...]:
    return tuple(column for column, cell in enumerate(row, start=1) if cell)
