"""Judge clusters among the plain points, which no neighbours have reshaped in their favour."""

from collections.abc import Callable

import numpy as np

from .count import most_clusters
from .geometry import spread_rows, unit_rows
from .hierarchy import MAX_JUDGED_ROWS
from .scores import silhouettes

# Clusters of N points from one cloud reach a silhouette of about this, divided by the root of N.
CHANCE_SILHOUETTE = 1.6
MAX_CHANCE_SILHOUETTE, LARGE_FOLDER = 0.25, 150
# A few clusters of this silhouette are seldom the poses of one category.
DISTINCT_SILHOUETTE, MOST_DISTINCT_CLUSTERS = 0.38, 8
# One silhouette is clearly above another from this ratio on.
CLEAR_LEAD = 1.15


def distinctness(points: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean silhouette of (S, E) ``points`` around their mean, or 0 for one cluster."""
    labels = np.unique(labels, return_inverse=True)[1]
    if not labels.any():
        return 0
    centred = unit_rows(points - points.mean(axis=0))
    return float(silhouettes(centred, labels, spread_rows(len(points), MAX_JUDGED_ROWS)).mean())


def is_chance(points: np.ndarray, labels: np.ndarray, slack: float = 1) -> bool:
    """Tell whether the clusters are no more distinct than those of a single cloud would be."""
    chance = min(CHANCE_SILHOUETTE / np.sqrt(len(points)), MAX_CHANCE_SILHOUETTE)
    # In a large folder even faint clusters are of use, and one cluster is of none.
    chance *= min(1, np.sqrt(LARGE_FOLDER / len(points)))
    return bool(distinctness(points, labels) < slack * chance)


def or_few_distinct(
    points: np.ndarray, labels: np.ndarray, partition: Callable[[int], np.ndarray]
) -> np.ndarray:
    """Return a ``partition`` into a few plainly distinct groups if there is one, or ``labels``.

    Among a few dozen images, smoothing along the neighbours draws every handful into a tight
    clump. Two classes are then rated as seven, and those as one, since they are mere chance.
    """
    most = min(MOST_DISTINCT_CLUSTERS, most_clusters(len(points)), labels.max() or len(points))
    coarser = map(partition, range(2, most + 1))
    best = max(coarser, key=lambda each: distinctness(points, each), default=labels)
    bar = max(DISTINCT_SILHOUETTE, CLEAR_LEAD * distinctness(points, labels))
    # Families of classes are distinct too, but so are the classes within each.
    groups = (best == group for group in np.unique(best))
    are_whole = all(is_chance(points[rows], labels[rows], CLEAR_LEAD) for rows in groups)
    return best if are_whole and distinctness(points, best) >= bar else labels
