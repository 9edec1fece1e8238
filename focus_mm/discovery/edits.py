"""Read a user's corrections from a table."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from focus_mm.datasets.class_names import name_keys
from focus_mm.errors import InputError
from focus_mm.utils.spreadsheets import Record, cell_to_path, read_columns, restorer

from .discovery import Discovery
from .records import path_from
from .sources import absolute
from .store.editions import Edition, path_key

MAX_NAME_LENGTH = 200


def read_edits(table: Path, discovery: Discovery, editions: Iterable[Edition]) -> dict[int, str]:
    """Return the name that the table gives each of some rows of the discovery.

    In a copy of ``clusters.csv``, only the rows that were changed count. A row without a name is
    passed over.
    """
    records = read_columns(table, ['path', 'name'], optional=['cluster', 'confidence', 'status'])
    row_of = _row_finder(discovery, table)
    rows = [row_of(record) for record in records]
    names = [record.cells['name'] for record in records]
    if any(record.cells['cluster'] for record in records):
        keys = [path_key(discovery.paths[row]) for row in rows]
        names = _changed_names(table, records, keys, editions, discovery)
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
    restore = restorer(existing)
    key = name_keys(existing, {restore(name) for name in typed if name})
    by_key = {key(name): name for name in existing}

    def spell(name: str) -> str:
        name = by_key.get(key(restore(name)), name)
        prefix, _, number = name.partition('_')
        is_old_cluster = prefix in ('novel', 'cluster') and number.isdecimal()
        if name not in existing and is_old_cluster and int(number) < discovery.next_id:
            raise InputError(f'{name} is no longer a cluster. Give it a name of your own.')
        return check_name(name)

    return spell


def check_name(name: str) -> str:
    if not (name := name.strip()) or len(name) > MAX_NAME_LENGTH or '\n' in name or '\r' in name:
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
    keys: Sequence[int],
    editions: Iterable[Edition],
    discovery: Discovery,
) -> list[str]:
    """Compare the rows with the edition that they were copied from. An unchanged one gets ''."""
    clusters = [_number(record.cells['cluster']) for record in records]
    chances = [_number(record.cells['confidence']) for record in records]

    def agreement(edition: Edition) -> int:
        written = (edition.rows.get(key, (-1, -1.0)) for key in keys)
        pairs = zip(written, clusters, chances, records, strict=True)
        return sum(
            [
                label == cluster,
                chance == given,
                edition.names.get(label) == each.cells['name'],
            ].count(True)
            for (label, chance), cluster, given, each in pairs
        )

    edition = max(editions, key=agreement)
    restore, names = restorer(edition.names.values()), []
    for record, key, cluster in zip(records, keys, clusters, strict=True):
        label, _ = edition.rows.get(key, (-1, -1.0))
        name = restore(record.cells['name'])
        if name == edition.names.get(label):
            name = ''
            if record.cells['cluster'] and cluster != label:
                if cluster not in discovery.categories:
                    raise InputError(
                        f'{table}, line {record.line}: there is no cluster '
                        f'{record.cells["cluster"]}. To start one, change the name instead. '
                        'Nothing was changed.'
                    )
                name = discovery.categories[int(cluster)].name
        elif renamed := _called(edition, name, discovery):
            name = renamed
        names.append(name)
    return names


def _called(edition: Edition, name: str, discovery: Discovery) -> str | None:
    """Return the present name of the novel cluster that was called ``name`` in an edition."""
    for label, category in discovery.categories.items():
        if edition.names.get(label) == name and name.startswith(('novel_', 'cluster_')):
            return category.name
    return None


def _number(cell: str) -> float | None:
    with suppress(ValueError):
        return float(cell.replace(',', '.'))
    return None
