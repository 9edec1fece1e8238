"""Nearest neighbours by cosine, in memory that never grows with N x N."""

import math

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from focus_mm.utils.workers import map_ahead

from .geometry import group_means, members_of, spread_rows, unit_rows

# Cosines held at once; small enough to stay in the processor's cache.
BLOCK_ELEMENTS = 2**19
# With more keys and queries than these, a query is compared only with the keys of a few cells.
MAX_EXACT, FEW_QUERIES = 5000, 1000
CELLS_SEARCHED = 7
CELL_ROUNDS, KEYS_PER_CENTRE = 3, 24


def nearest(
    queries: np.ndarray, keys: np.ndarray, count: int, num_cells: int = CELLS_SEARCHED
) -> np.ndarray:
    """Find each query's nearest keys: exactly if either are few, or else approximately.

    Args:
        queries: (Q, D) unit rows.
        keys: (N, D) unit rows.
        count: Neighbours per query; a handful, and at most N.
        num_cells: How many an approximate search covers.

    Returns:
        (Q, count) indices into ``keys``, nearest first.
    """
    if len(keys) <= MAX_EXACT or len(queries) <= FEW_QUERIES:
        return _exhaustive(queries, keys, count)
    centres, cells = _cells(keys, count)
    searched = _exhaustive(queries, centres, min(num_cells, len(centres)))
    # A slot holds the best keys of one cell for one query.
    found = np.empty((searched.size, count), int)
    cosines = np.empty(found.shape, keys.dtype)

    def search(task: tuple[np.ndarray, np.ndarray]) -> None:
        cell, slots = task
        own = keys[cell].T
        for block in np.array_split(slots, 1 + len(slots) * len(cell) // BLOCK_ELEMENTS):
            columns, cosines[block] = _largest(queries[block // searched.shape[1]] @ own, count)
            found[block] = cell[columns]

    # Half of the work is no product, so a cell to each core beats all cores on one product.
    with threadpool_limits(1, 'blas'):
        list(map_ahead(search, zip(cells, members_of(searched.ravel()), strict=False)))
    best, _ = _largest(cosines.reshape(len(queries), -1), count)
    return np.take_along_axis(found.reshape(len(queries), -1), best, axis=1)


def nearest_others(
    points: np.ndarray, rows: np.ndarray, count: int, num_cells: int = CELLS_SEARCHED
) -> np.ndarray:
    """Return, for each of R ``rows`` of ``points``, its nearest other rows: (R, <= count)."""
    found = nearest(points[rows], points, min(count + 1, len(points)), num_cells)
    # A point is not always its own first match: a near copy can win by rounding.
    self_last = np.argsort(found == rows[:, None], axis=1, kind='stable')
    return np.take_along_axis(found, self_last[:, :-1], axis=1)


def rank_weighted(neighbours: np.ndarray, num_keys: int) -> sparse.csr_array:
    """Turn (Q, k) neighbour lists into a sparse (Q, num_keys) matrix with weights 1 / rank.

    Ranks need no bandwidth, so the same weights suit tight and diffuse embeddings.
    """
    num_queries, count = neighbours.shape
    weights = np.tile(1 / np.arange(1, count + 1, dtype=np.float32), num_queries)
    row_starts = np.arange(num_queries + 1) * count
    return sparse.csr_array((weights, neighbours.ravel(), row_starts), (num_queries, num_keys))


def strongest_columns(weights: sparse.csr_array) -> np.ndarray:
    """Return the first column of each row's largest weight. No row may be empty.

    SciPy's ``argmax`` loops over the rows in Python.
    """
    starts, lengths = weights.indptr[:-1], np.diff(weights.indptr)
    is_largest = weights.data == np.maximum.reduceat(weights.data, starts).repeat(lengths)
    return np.minimum.reduceat(np.where(is_largest, weights.indices, weights.shape[1]), starts)


def _cells(keys: np.ndarray, fewest: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Split the keys by k-means. Return the centres, and at least ``fewest`` rows for each."""
    some = keys[spread_rows(len(keys), KEYS_PER_CENTRE * math.isqrt(len(keys)))]
    centres = some[::KEYS_PER_CENTRE]
    for _ in range(CELL_ROUNDS):
        centres = unit_rows(group_means(some, _exhaustive(some, centres, 1)[:, 0]))
    cell_of = _exhaustive(keys, centres, 1)[:, 0]
    is_kept = np.bincount(cell_of, minlength=len(centres)) >= fewest
    centres, homeless = centres[is_kept], ~is_kept[cell_of]
    cell_of = (np.cumsum(is_kept) - 1)[cell_of]
    cell_of[homeless] = _exhaustive(keys[homeless], centres, 1)[:, 0]
    return centres, members_of(cell_of)


def _exhaustive(queries: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """Compare every query with every key, in blocks."""
    blocks = np.array_split(queries, 1 + len(queries) * len(keys) // BLOCK_ELEMENTS)
    return np.concatenate([_largest(block @ keys.T, count)[0] for block in blocks])


def _largest(table: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns and the values of each row's ``count`` largest. It spoils ``table``.

    For a handful of columns, taking the maximum again and again is faster than a partition.
    """
    rows, columns = np.arange(len(table)), np.empty((count, len(table)), int)
    values = np.empty(columns.shape, table.dtype)
    for rank in range(count):
        best = rows, table.argmax(axis=1, out=columns[rank])
        values[rank], table[best] = table[best], -np.inf
    return columns.T, values.T
