"""Find the shots of one scene, which must count once or they would pass for a category."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from .geometry import group_means, members_of, membership, spread_rows, unit_rows
from .inputs import Examples
from .neighbours import nearest_others

# Cosine distances within which shots are linked. The widest that still isolates them counts.
REACHES = 0.07 / 1.5 ** np.arange(9)
# The tightest real categories lie twice as far from other images as their members from each other.
ISOLATION = 2.6
NUM_NEIGHBOURS = 8
# In a large folder, a near copy is in the image's own cell or just across its border.
NUM_CELLS = 3
FEWEST_FOR_CATEGORY, ALONE = 5, 3.0


def find_bursts(points: np.ndarray, known: Examples | None) -> np.ndarray:
    """Label (N, D) unit ``points`` from 0, so that near copies share a label and no others do.

    A burst is a chain of short links, as in a video, that lies far from everything else. It is
    tighter than the ``known`` classes are, and is not all that there is of its kind.
    """
    bursts = np.arange(len(points))
    if len(points) < 3:
        return bursts
    neighbours = nearest_others(points, bursts, NUM_NEIGHBOURS, NUM_CELLS)
    lengths = np.stack([1 - np.vecdot(points, points[column]) for column in neighbours.T], axis=1)
    pairs = bursts.repeat(neighbours.shape[1]), neighbours.ravel()
    links = sparse.coo_array((lengths.clip(min=1e-7).ravel(), pairs))
    links.resize(len(points), len(points))
    tree = minimum_spanning_tree(links).tocoo()
    for reach in REACHES[_usual_distance(known) / 2 >= REACHES][::-1]:
        if not (short := tree.data <= reach).any():
            continue
        ends = tree.row[short], tree.col[short]
        chain = sparse.coo_array((tree.data[short], ends), tree.shape)
        groups = connected_components(chain, directed=False)[1]
        longest, exits = np.zeros(groups.max() + 1), np.full(groups.max() + 1, np.inf)
        np.maximum.at(longest, groups[ends[0]], tree.data[short])
        for end in (tree.row, tree.col):
            np.minimum.at(exits, groups[end[~short]], tree.data[~short])
        members = membership(groups)
        for group in np.flatnonzero((longest > 0) & (exits > ISOLATION * longest)):
            rows = members.indices[members.indptr[group] : members.indptr[group + 1]]
            # A group that is larger than the lists of neighbours hides its way out from them.
            is_isolated = len(rows) <= NUM_NEIGHBOURS or (
                len(rows) < len(points) and _way_out(points, rows) > ISOLATION * longest[group]
            )
            if is_isolated:
                bursts[rows] = rows[0]
    is_alone = _is_unlike_all_others(points, np.unique(bursts, return_inverse=True)[1])
    return np.unique(np.where(is_alone, np.arange(len(points)), bursts), return_inverse=True)[1]


def one_of_each(points: np.ndarray, bursts: np.ndarray) -> np.ndarray:
    """Return a unit point for each burst."""
    if np.array_equal(bursts, np.arange(len(points))):
        return points
    return unit_rows(group_means(points, bursts))


def _usual_distance(known: Examples | None) -> float:
    """Return the median distance between two examples of one class."""
    if known is None:
        return np.inf
    pairs = [(rows[:-1], rows[1:]) for rows in members_of(known.classes)]
    first, second = (known.points[np.concatenate(side)] for side in zip(*pairs, strict=True))
    return float(np.median(1 - np.vecdot(first, second))) if len(first) else np.inf


def _is_unlike_all_others(points: np.ndarray, bursts: np.ndarray) -> np.ndarray:
    """Mark the shots of a burst that lies much farther from the other scenes than is usual."""
    is_alone = np.bincount(bursts) >= FEWEST_FOR_CATEGORY
    if is_alone.any() and len(is_alone) > 1:
        scenes = one_of_each(points, bursts)
        usual, own = (
            1 - np.vecdot(scenes[rows], scenes[nearest_others(scenes, rows, 1)[:, 0]])
            for rows in (spread_rows(len(scenes), 500), np.flatnonzero(is_alone))
        )
        is_alone[is_alone] = own > ALONE * np.median(usual)
    return is_alone[bursts]


def _way_out(points: np.ndarray, rows: np.ndarray) -> float:
    """Estimate the distance from the group of ``rows`` to the nearest point outside it."""
    cosines = points @ points[rows].mean(axis=0)
    cosines[rows] = -np.inf
    return float(1 - (points[rows] @ points[cosines.argmax()]).max())
