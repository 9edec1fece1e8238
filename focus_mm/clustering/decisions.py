"""Turn clusters and the evidence for known classes into a category for each image.

A category below C is that known class. From C on, it is a novel cluster.
"""

import numpy as np
from scipy.special import expit

from .geometry import group_means, members_of, membership, unit_rows
from .grouping import group

# In a cluster that is mostly known, an image needs these log odds to be called novel all the same.
DISSENT = -2.0


def decide(choices: np.ndarray, known: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Give each image its best class if it is known, and else its cluster."""
    is_mostly_known = group_means(expit(known)[:, None], clusters)[clusters, 0] > 0.5
    is_known = known > np.where(is_mostly_known, DISSENT, 0)
    return np.where(is_known, choices.argmax(axis=1), choices.shape[1] + clusters)


def meet_count(
    points: np.ndarray, labels: np.ndarray, classes: np.ndarray, is_fixed: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Dissolve the smallest categories, or split the widest, until there are ``count``.

    Args:
        points: (S, E) unit rows.
        labels: (S,) using each of 0..K-1.
        classes: (K,) each category's known class, or -1. Both halves of a split keep it.
        is_fixed: (S,) the images whose category must stay.
        count: It is not met if the fixed images need more, or if there are too few images.

    Returns:
        New ``labels`` and ``classes``.
    """
    labels = labels.copy()
    if (excess := len(classes) - count) > 0:
        stays = membership(labels) @ is_fixed > 0
        loose = np.flatnonzero(~stays)
        stays[loose[np.argsort(np.bincount(labels)[loose], kind='stable')[excess:]]] = True
        kept, homeless = np.flatnonzero(stays), ~stays[labels]
        means = unit_rows(group_means(points, labels))[kept]
        labels[homeless] = kept[(points[homeless] @ means.T).argmax(axis=1)]
        return np.searchsorted(kept, labels), classes[kept]
    while len(classes) < min(count, len(points)):
        sizes = np.bincount(labels)
        scatter = sizes * (1 - np.square(group_means(points, labels)).sum(axis=1))
        # A known class is whole by definition, so it is split only if no novel one can be.
        widest = np.lexsort([scatter, classes < 0, sizes > 1])[-1]
        rows = members_of(labels)[widest]
        labels[rows[group(points[rows], None, 2).labels == 1]] = len(classes)
        classes = np.append(classes, classes[widest])
    return labels, classes
