"""Small operations on rows of points that every method shares."""

import hashlib
from itertools import pairwise

import numpy as np
from scipy import sparse


def unit_rows(points: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Scale each row of (N, D) ``points`` to length 1, into ``out`` if given. Zeros stay zero."""
    with np.errstate(over='ignore'):
        lengths = np.sqrt(np.vecdot(points, points)).astype(float)
    # Double precision is several times slower, and is needed only where squares leave the range.
    extreme = ~((lengths > 1e-12) & (lengths < 1e12))
    lengths[extreme] = np.linalg.norm(points[extreme].astype(float), axis=1)
    return np.divide(points, np.where(lengths > 0, lengths, 1).astype(points.dtype)[:, None], out)


def membership(groups: np.ndarray, num_groups: int | None = None) -> sparse.csr_array:
    """Return the sparse (G, N) matrix that is 1 where point n is in group g."""
    size = len(groups)
    shape = (num_groups or int(groups.max()) + 1, size)
    return sparse.csr_array((np.ones(size, np.float32), (groups, np.arange(size))), shape=shape)


def group_means(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Average (N, D) ``points`` within the groups 0..G-1, giving (G, D)."""
    sizes = np.bincount(groups).clip(min=1).astype(points.dtype)
    return membership(groups) @ points / sizes[:, None]


def likeness_within(points: np.ndarray) -> np.ndarray:
    """Return the (N,) mean cosine of each of at least two unit ``points`` with the others."""
    return (points @ points.sum(axis=0) - 1) / (len(points) - 1)


def likeness_to_others(points: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Return the (N, K) cosines of unit ``points`` with the groups that (N, K) ``chances`` form.

    A point is taken out of each group, so that it cannot vouch for itself, and a nearly empty
    group is like none.
    """
    sums = chances.T @ points
    products = points @ sums.T
    squared = np.square(sums).sum(axis=1) - 2 * chances * products + np.square(chances)
    return (products - chances) / np.sqrt(squared.clip(min=0) + 1)


def distinct_rows(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the exact copies among (N, D) ``points``.

    Returns:
        The ascending indices of the rows that copy no earlier row, and for each of the
        N rows the index of its first occurrence.
    """
    first_seen: dict[bytes, int] = {}
    copy_of = np.arange(len(points))
    # Only the few rows that share their start with another need be compared in full.
    starts = points[:, :8].sum(axis=1, dtype=float)
    _, start_of, counts = np.unique(starts, return_inverse=True, return_counts=True)
    for row in np.flatnonzero(counts[start_of] > 1).tolist():
        copy_of[row] = first_seen.setdefault(hashlib.sha256(points[row].tobytes()).digest(), row)
    return np.flatnonzero(copy_of == np.arange(len(points))), copy_of


def spread_rows(num_rows: int, limit: int) -> np.ndarray:
    """Return the ascending indices of all rows, or of a fixed random ``limit`` of them."""
    if num_rows <= limit:
        return np.arange(num_rows)
    return np.sort(np.random.default_rng(0).choice(num_rows, limit, replace=False))


def by_size(groups: np.ndarray) -> np.ndarray:
    """Number the groups from 0, largest first."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind='stable'))[groups]


def members_of(groups: np.ndarray) -> list[np.ndarray]:
    """Return the ascending rows of each of the groups 0..G-1."""
    order, ends = np.argsort(groups, kind='stable'), np.bincount(groups).cumsum().tolist()
    return [order[start:end] for start, end in pairwise([0, *ends])]
