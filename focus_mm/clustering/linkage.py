"""Ward's exact tree from group means and sizes, without a distance matrix.

SciPy's ``linkage`` needs all N x N distances and cannot start from groups of unequal size.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

# Costs held at once; small enough to stay in the processor's cache.
BLOCK_ELEMENTS = 2**21


def _costs(means: np.ndarray, sizes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the (R, G) rise in squared error from merging each of ``rows`` with each group."""
    lengths = np.einsum('gd,gd->g', means, means)
    costs = -2 * means[rows] @ means.T
    costs += lengths
    costs += lengths[rows, None]
    costs /= 1 / sizes[rows, None] + 1 / sizes
    return costs


@dataclass(frozen=True, eq=False)
class Tree:
    """A hierarchy of G leaves: (G - 1, 2) ``merges``, cheapest first, a leaf from each side."""

    merges: np.ndarray

    def cut(self, num_clusters: int) -> np.ndarray:
        """Return (G,) labels for ``num_clusters`` clusters, or for G if that is fewer."""
        num_leaves = len(self.merges) + 1
        left, right = self.merges[: max(num_leaves - num_clusters, 0)].T
        links = sparse.coo_array((np.ones(len(left)), (left, right)), (num_leaves, num_leaves))
        return connected_components(links, directed=False)[1]


def agglomerate(means: np.ndarray, sizes: np.ndarray) -> Tree:
    """Merge G groups, given as (G, D) ``means`` and (G,) ``sizes``, until one is left.

    A merged group is never nearer to a third than its nearer half was.
    So all pairs that choose each other can merge in one round, and only the groups whose
    choice has merged need to look again.
    """
    means, sizes = means.copy(), sizes.astype(means.dtype)
    leaves = np.arange(len(means))
    partners, costs = _cheapest_partners(means, sizes, leaves)
    merges, heights = [np.empty((0, 2), int)], [np.empty(0)]
    while len(leaves) > 1:
        groups = np.arange(len(leaves))
        left = np.flatnonzero((partners[partners] == groups) & (groups < partners))
        if not left.size:  # Ties and rounding can make the choices run in a circle.
            left = costs.argmin(axis=0, keepdims=True)
        right = partners[left]
        merges.append(np.stack([leaves[left], leaves[right]], axis=1))
        heights.append(costs[left])

        sizes[left] += sizes[right]
        means[left] += (means[right] - means[left]) * (sizes[right] / sizes[left])[:, None]
        kept = ~np.isin(groups, right)
        stale = np.flatnonzero(np.isin(partners, [left, right])[kept])
        means, sizes, leaves, costs = means[kept], sizes[kept], leaves[kept], costs[kept]
        partners = (np.cumsum(kept) - 1)[partners[kept]]
        partners[stale], costs[stale] = _cheapest_partners(means, sizes, stale)
    return Tree(np.concatenate(merges)[np.argsort(np.concatenate(heights), kind='stable')])


def _cheapest_partners(
    means: np.ndarray, sizes: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    partners, costs = [], []
    for block in np.array_split(rows, 1 + len(rows) * len(means) // BLOCK_ELEMENTS):
        table, index = _costs(means, sizes, block), np.arange(len(block))
        table[index, block] = np.inf
        partners.append(table.argmin(axis=1))
        costs.append(table[index, partners[-1]])
    return np.concatenate(partners), np.concatenate(costs)
