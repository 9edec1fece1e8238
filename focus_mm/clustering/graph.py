"""The neighbour graph of a set of points, and random walks on it."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .geometry import membership, unit_rows
from .neighbours import nearest_others, rank_weighted

SMOOTHING_STEPS = 4
REFINING_STEPS = 6  # Even, so that a walk can always return to where it began.
MAX_REFINEMENTS = 10


def neighbour_graph(points: np.ndarray, num_neighbours: int) -> sparse.csr_array:
    """Link each of (N, D) unit ``points`` to its nearest others, as a symmetric (N, N) matrix."""
    neighbours = nearest_others(points, np.arange(len(points)), num_neighbours)
    links = rank_weighted(neighbours, len(points))
    return links + links.T


def smooth(points: np.ndarray, graph: sparse.csr_array) -> np.ndarray:
    """Move each of (N, D) ``points`` halfway to its neighbours' mean, several times over."""
    step = _transitions(graph)
    for _ in range(SMOOTHING_STEPS):
        points = (points + step @ points) / 2
    return unit_rows(points)


def clumps(graph: sparse.csr_array) -> np.ndarray:
    """Return (N,) labels of the small groups that form when each point joins its strongest link."""
    strongest = membership(graph.argmax(axis=1), graph.shape[0])
    return connected_components(strongest, directed=False)[1]


def refine(labels: np.ndarray, graph: sparse.csr_array) -> np.ndarray:
    """Move each point to the cluster in which a short random walk from it tends to end.

    This repairs borders, which a hierarchy fixes early and never revisits. It is k-means
    with the walk as its kernel. No cluster is allowed to vanish.
    """
    step, degrees, rows = _transitions(graph), graph.sum(axis=1), np.arange(len(labels))
    for _ in range(MAX_REFINEMENTS):
        arrivals = membership(labels).T.toarray(order='C')
        for _ in range(REFINING_STEPS):
            arrivals = step @ arrivals
        # Dividing by each cluster's norm in the kernel keeps large ones from swallowing the rest.
        norms = np.sqrt(np.bincount(labels, degrees * arrivals[rows, labels]))
        moved = (arrivals / norms.astype(np.float32)).argmax(axis=1)
        if np.array_equal(moved, labels) or len(np.unique(moved)) < len(norms):
            break
        labels = moved
    return labels


def _transitions(graph: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / graph.sum(axis=1)) @ graph
