"""Measures of how good a partition is."""

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from .geometry import group_means

BLOCK_ROWS = 4096


def silhouettes(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the (N,) cosine silhouettes of (N, D) unit ``points``, from -1 to 1.

    The mean cosine to a cluster is the dot product with its mean, so this takes N x K
    products where scikit-learn takes N x N. A lone cluster's rival is taken as orthogonal.
    """
    means, sizes = group_means(points, labels), np.bincount(labels)[labels]
    own, rival = np.empty(len(points)), np.zeros(len(points))
    for start in range(0, len(points), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        cosines = points[block] @ means.T
        own_cells = np.arange(len(cosines)), labels[block]
        own[block] = cosines[own_cells]
        if len(means) > 1:
            cosines[own_cells] = -np.inf
            rival[block] = cosines.max(axis=1)
    inside, outside = (1 - own) * sizes / (sizes - 1).clip(min=1), 1 - rival
    scale = np.maximum(inside, outside).clip(min=np.finfo(np.float32).eps)
    return np.where(sizes > 1, (outside - inside) / scale, 0).clip(-1, 1)


def retention(graph: sparse.csr_array, labels: np.ndarray) -> float:
    """Return the share of its links that the average cluster keeps inside, less chance (1 / K)."""
    edges = graph.tocoo()
    origins = labels[edges.row]
    kept = np.bincount(origins, edges.data * (origins == labels[edges.col]))
    return float(np.mean(kept / np.bincount(origins, edges.data)) - 1 / len(kept))


def matched_share(counts: np.ndarray) -> float:
    """Return the share of a (classes, clusters) table that the best one-to-one match covers."""
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())
