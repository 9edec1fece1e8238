"""Exact nearest neighbours, and the graph that they form."""

import numpy as np
from scipy import sparse

# Similarities held at once (64 MiB), so that memory never grows with N x N.
BLOCK_ELEMENTS = 2**24


def nearest(queries: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """Find the keys with the largest dot product with each query, on a GPU if there is one.

    Args:
        queries: (Q, D) float32.
        keys: (N, D) float32.
        count: Neighbours per query, at most N.

    Returns:
        (Q, count) indices into ``keys``, nearest first.
    """
    import torch  # Here, because it would triple the time that the package takes to import.

    device = 'cuda' if torch.cuda.is_available() else 'cpu'
    columns = torch.as_tensor(keys, device=device).T
    blocks = torch.as_tensor(queries).split(max(1, BLOCK_ELEMENTS // len(keys)))
    found = [(block.to(device) @ columns).topk(count).indices for block in blocks]
    return torch.cat(found).cpu().numpy()


def nearest_others(points: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Return, for each of R ``rows`` of ``points``, its nearest other rows: (R, <= count)."""
    found = nearest(points[rows], points, min(count + 1, len(points)))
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
