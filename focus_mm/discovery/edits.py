"""Read a user's corrections from a table."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from focus_mm.datasets.class_names import first_spellings, name_key, name_keys
from focus_mm.errors import InputError
from focus_mm.utils.spreadsheets import Record, cell_to_path, read_columns, restorer

from .discovery import Discovery
from .records import JUNK, path_from
from .sources import absolute
from .store.database import Database
from .store.editions import find_original

MAX_NAME_LENGTH = 200
# Control characters, and halves of a pair that are not bytes of a file's name.
_NO_TEXT = re.compile('[\x00-\x08\x0a-\x1f\ud800-\udc7f\udd00-\udfff]')


class Edits(NamedTuple):
    """What a user gave.

    Attributes:
        answers: The name of each of some rows, spelt as the result spells it.
        typed: The same names as the user spelt them.
    """

    answers: dict[int, str]
    typed: dict[int, str]


def read_edits(table: Path, discovery: Discovery, database: Database) -> Edits:
    """Return the name that the table gives each of some rows of the discovery.

    In a copy of ``clusters.csv``, only the rows that were changed count. A row without a name is
    passed over.
    """
    records = read_columns(table, ['path', 'name'], optional=['cluster', 'confidence', 'status'])
    row_of = _row_finder(discovery, table)
    rows = [row_of(record) for record in records]
    names = [record.cells['name'] for record in records]
    if any(record.cells['cluster'] for record in records):
        paths = [discovery.paths[row] for row in rows]
        names = _changed_names(table, records, paths, database, discovery)
    (answers, typed) = edits = Edits({}, {})
    lines: dict[int, int] = {}
    spell = spelling(discovery, names)
    for record, row, name in zip(records, rows, names, strict=True):
        try:
            if name and answers.setdefault(row, spell(name)) != spell(name):
                raise InputError(
                    f'{discovery.paths[row]} is called {name!r} here, and {answers[row]!r} in line '
                    f'{lines[row]}. Keep one.'
                )
        except InputError as error:
            raise InputError(f'{table}, line {record.line}: {error} Nothing was changed.') from None
        if name and row not in typed:
            typed[row], lines[row] = name, record.line
    return edits


def read_answers(names: Mapping[str, str], discovery: Discovery) -> Edits:
    """Turn names by path into names by row."""
    rows = {path: row for row, path in enumerate(discovery.paths)}
    if unknown := [path for path in names if path not in rows]:
        raise InputError(f'The result has no image {unknown[0]!r}. Nothing was changed.')
    typed = {rows[path]: name for path, name in names.items()}
    spell = spelling(discovery, typed.values())
    return Edits({row: spell(name) for row, name in typed.items()}, typed)


def spelling(
    discovery: Discovery, typed: Iterable[str], are_folders: bool = False
) -> Callable[[str], str]:
    """Return a function that spells a typed name like the class or cluster that it means.

    Args:
        discovery: Has the classes and the clusters.
        typed: All the names that will be asked about.
        are_folders: Two spellings among them are then two classes, and not a slip.
    """
    existing = {*discovery.knowledge.class_names, *(c.name for c in discovery.categories.values())}
    names = [name for name in dict.fromkeys(typed) if name]
    if existing.issuperset(names):
        # The usual case is spared the work of comparing spellings with every category.
        return lambda name: name if name in existing else check_name(name)
    restore = restorer(existing)
    key = name_keys(existing, map(restore, names if are_folders else []))
    by_key = {key(name): name for name in existing if name[1:]}
    first = {} if are_folders else first_spellings(names)

    def spell(name: str) -> str:
        if (meant := restore(name)) in existing or (meant := by_key.get(key(meant), '')):
            return meant
        prefix, _, number = name_key(name).partition(' ')
        is_old_cluster = prefix in ('novel', 'cluster') and number.isdecimal()
        if is_old_cluster and int(number) < discovery.next_id:
            raise InputError(f'{name} is no longer a cluster. Give it a name of your own.')
        return JUNK if name_key(name) == JUNK else check_name(first.get(name, name))

    return spell


def respellings(discovery: Discovery, edits: Edits) -> dict[str, str]:
    """Return the new spelling of each category of whose images most were given one."""
    sizes, ours = np.bincount(discovery.labels), {JUNK, *discovery.knowledge.class_names}
    named = {each.name: label for label, each in discovery.categories.items() if each.is_known}
    restore = restorer(named)
    counts = Counter((edits.answers[row], typed) for row, typed in edits.typed.items())
    return {
        name: check_name(typed)
        for (name, typed), count in counts.items()
        if name in named
        and name not in ours
        and restore(typed) != name
        and 2 * count > sizes[named[name]]
    }


def check_name(name: str) -> str:
    if not (name := name.strip()) or len(name) > MAX_NAME_LENGTH:
        raise InputError(f'A name has 1 to {MAX_NAME_LENGTH} characters.')
    if odd := _NO_TEXT.search(name):
        raise InputError(f'A name cannot hold a line break or a control code, such as {odd[0]!a}.')
    return name


def _row_finder(discovery: Discovery, table: Path) -> Callable[[Record], int]:
    rows = {path: row for row, path in enumerate(discovery.paths)}
    restore = restorer(rows)

    def find(record: Record) -> int:
        path = cell_to_path(record.cells['path'])
        if (restored := restore(path)) in rows:
            return rows[restored]
        for base in (discovery.root, table.parent, Path.cwd()) if path else ():
            file = absolute(os.path.normpath(base / path.replace('\\', '/')))
            if (relative := path_from(discovery.root, file)) in rows:
                return rows[relative]
        raise InputError(
            f'{table}, line {record.line}: the result has no image {path!r}. Write its path as '
            'clusters.csv does. Nothing was changed.'
        )

    return find


def _changed_names(
    table: Path,
    records: Sequence[Record],
    paths: Sequence[str],
    database: Database,
    discovery: Discovery,
) -> list[str]:
    """Compare the rows with the edition that they were copied from. An unchanged one gets ''."""
    columns = 'cluster', 'confidence'
    numbers = np.array([[_number(each.cells[key]) for key in columns] for each in records])
    typed = [record.cells['name'] for record in records]
    with database.transaction('DEFERRED'):
        labels, called = find_original(database, paths, numbers, typed)
    restore, names = restorer(called.values()), []
    # A novel cluster may have been given a name since.
    since = {
        called[label]: category.name
        for label, category in discovery.categories.items()
        if called.get(label, '').startswith(('novel_', 'cluster_'))
    }
    for record, label, cluster in zip(records, labels, numbers[:, 0].tolist(), strict=True):
        if (name := restore(record.cells['name'])) != called.get(label):
            names.append(since.get(name, name))
        elif not record.cells['cluster'] or cluster == label:
            names.append('')
        elif cluster in discovery.categories:
            names.append(discovery.categories[int(cluster)].name)
        else:
            raise InputError(
                f'{table}, line {record.line}: there is no cluster {record.cells["cluster"]}. To '
                'start one, change the name instead. Nothing was changed.'
            )
    return names


def _number(cell: str) -> float:
    with suppress(ValueError):
        return float(cell.replace(',', '.'))
    return np.nan
