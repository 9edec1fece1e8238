"""Remember what ``clusters.csv`` said, so that an edited copy shows which rows the user changed.

A copy may be older than the result. Its untouched rows then differ too, and are no answers. The
review page writes the table thousands of times, so an edition keeps only the rows in which it
differs from the next, unless that has other paths.
"""

import io
import json
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..discovery import Discovery
from .database import Database

FEWEST_EDITIONS, MAX_EDITIONS = 3, 20_000
MAX_BYTES = 200 * 2**20
DECIMALS = 4


class Edition(NamedTuple):
    """One writing of the table.

    Attributes:
        keys: (N,) the ``path_key`` of each path.
        cells: (N, 2) its cluster, and its confidence in units of the last decimal.
        names: Of the clusters.
    """

    keys: np.ndarray
    cells: np.ndarray
    names: dict[int, str]


def path_key(path: str) -> int:
    content = path.encode(errors='surrogateescape')
    return zlib.crc32(content) << 31 ^ zlib.crc32(content[::-1])


def remember_edition(database: Database, discovery: Discovery) -> None:
    names = {label: each.name for label, each in discovery.categories.items()}
    chances = (10**DECIMALS * discovery.confidence.astype(float).round(DECIMALS)).round()
    keys = np.array(list(map(path_key, discovery.paths)), np.int64)
    cells = np.column_stack([discovery.labels, chances]).astype(np.int32)
    with database.transaction():
        if (last := next(_editions(database), None)) and np.array_equal(last.keys, keys):
            rows = np.flatnonzero((last.cells != cells).any(axis=1))
            if not rows.size and last.names == names:
                return
            database.sql.execute(
                'UPDATE editions SET content = ? WHERE id = (SELECT max(id) FROM editions)',
                [_packed(last.names, rows=rows, cells=last.cells[rows])],
            )
        content = _packed(names, keys=keys, cells=cells)
        database.sql.execute('INSERT INTO editions (content) VALUES (?)', [content])
        database.sql.execute(
            'DELETE FROM editions WHERE id IN (SELECT id FROM ('
            'SELECT id, count(*) OVER later AS age, sum(length(content)) OVER later AS size '
            'FROM editions WINDOW later AS (ORDER BY id DESC)'
            ') WHERE age > ? OR (age > ? AND size > ?))',
            [MAX_EDITIONS, FEWEST_EDITIONS, MAX_BYTES],
        )


def find_original(
    database: Database, paths: Sequence[str], numbers: np.ndarray, names: Sequence[str]
) -> tuple[list[int], dict[int, str]]:
    """Find the edition that R rows were copied from, going first by what a user does not edit.

    Args:
        database: Of the result.
        paths: Those of the rows.
        numbers: (R, 2) each row's cluster and confidence, or NaN where it has none.
        names: Each row's name.

    Returns:
        The cluster that it gave each row, or -1, and the names that it gave the clusters.
    """
    keys, (clusters, chances) = np.array(list(map(path_key, paths))), numbers.T
    # A spreadsheet saves as many decimals as it shows.
    shown = (n for n in range(DECIMALS) if np.allclose(chances.round(n), chances, equal_nan=True))
    slack = 0.501 * 10 ** (DECIMALS - next(shown, DECIMALS))
    best, best_fit, aligned = (list[int](), dict[int, str]()), (-1, -1, -1), None
    for edition in _editions(database):
        if edition.keys is not aligned:
            aligned, order = edition.keys, np.argsort(edition.keys)
            rows = order[np.searchsorted(aligned, keys, sorter=order).clip(max=len(order) - 1)]
        labels, written = np.where(aligned[rows] == keys, edition.cells[rows].T, -1)
        fit = (abs(written - 10**DECIMALS * chances) <= slack).sum(), (labels == clusters).sum()
        if fit >= best_fit[:2]:
            pairs = zip(labels.tolist(), names, strict=True)
            same_names = sum(edition.names.get(label) == name for label, name in pairs)
            if (*fit, same_names) > best_fit:
                best, best_fit = (labels.tolist(), edition.names), (*fit, same_names)
    return best


def _editions(database: Database) -> Iterator[Edition]:
    """Yield them from the newest back. Each overwrites the cells of the one before."""
    for (number,) in database.sql.execute('SELECT id FROM editions ORDER BY id DESC').fetchall():
        query = database.sql.execute('SELECT content FROM editions WHERE id = ?', [number])
        with np.load(io.BytesIO(query.fetchone()[0])) as stored:
            if 'keys' in stored:
                keys, cells = stored['keys'], stored['cells']
            else:
                cells[stored['rows']] = stored['cells']
            names = json.loads(stored['names'].tobytes())
        yield Edition(keys, cells, {int(label): name for label, name in names.items()})


def _packed(names: dict[int, str], **arrays: np.ndarray) -> bytes:
    arrays['names'] = np.frombuffer(json.dumps(names).encode(), np.uint8)
    np.savez(content := io.BytesIO(), **arrays)  # type: ignore[arg-type]
    return content.getvalue()
