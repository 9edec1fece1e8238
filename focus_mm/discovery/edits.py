"""Read a user's corrections from a table."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from focus_mm.datasets.class_names import name_keys
from focus_mm.errors import InputError
from focus_mm.utils.spreadsheets import Record, cell_to_path, read_columns, restorer

from .discovery import Discovery
from .records import path_from
from .sources import absolute
from .store.database import Database
from .store.editions import find_original

MAX_NAME_LENGTH = 200
# Control characters, and halves of a pair that are not bytes of a file's name.
_NO_TEXT = re.compile('[\x00-\x08\x0a-\x1f\ud800-\udc7f\udd00-\udfff]')


def read_edits(table: Path, discovery: Discovery, database: Database) -> dict[int, str]:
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
    answers: dict[int, str] = {}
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
        if name:
            lines.setdefault(row, record.line)
    return answers


def read_answers(names: Mapping[str, str], discovery: Discovery) -> dict[int, str]:
    """Turn names by path into names by row."""
    rows, spell = (
        {path: row for row, path in enumerate(discovery.paths)},
        spelling(discovery, names.values()),
    )
    if unknown := [path for path in names if path not in rows]:
        raise InputError(f'The result has no image {unknown[0]!r}. Nothing was changed.')
    return {rows[path]: spell(name) for path, name in names.items()}


def spelling(discovery: Discovery, typed: Iterable[str]) -> Callable[[str], str]:
    """Return a function that spells a typed name like the class or cluster that it means."""
    existing = {*discovery.knowledge.class_names, *(c.name for c in discovery.categories.values())}
    names = set(typed) - {''}
    if names <= existing:
        # The usual case is spared the work of comparing spellings with every category.
        return lambda name: name if name in existing else check_name(name)
    restore = restorer(existing)
    key = name_keys(existing, set(map(restore, names)))
    by_key = {key(name): name for name in existing}

    def spell(name: str) -> str:
        if (name := by_key.get(key(restore(name)), name)) in existing:
            return name
        prefix, _, number = name.partition('_')
        is_old_cluster = prefix in ('novel', 'cluster') and number.isdecimal()
        if is_old_cluster and int(number) < discovery.next_id:
            raise InputError(f'{name} is no longer a cluster. Give it a name of your own.')
        return check_name(name)

    return spell


def check_name(name: str) -> str:
    if not (name := name.strip()) or len(name) > MAX_NAME_LENGTH or _NO_TEXT.search(name):
        raise InputError(f'A name has 1 to {MAX_NAME_LENGTH} characters, on one line.')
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
