"""Tell whether images are all of one category, which no rating of clusters can say."""

from collections.abc import Iterable

import numpy as np

from .distinctness import distinctness
from .linkage import agglomerate

# The mean cosine distance beyond which images are too unlike to be one category.
WIDEST_CATEGORY = 0.35
# Varied images are one category if no level reaches this silhouette. Images whose mean cosine
# distance is less are of a field that the encoder hardly knows, where even classes are that faint.
# Those whose distance is greater have too little in common.
FAINT_SILHOUETTE, VARIED_CATEGORY = 0.16, (0.12, 0.55)
# A few images are strangers if they lie so many times as far from the rest as those lie apart,
# and not just because the rest are all but identical.
STRANGER_RATIO, LEAST_STRANGER_DISTANCE = 1.9, 0.25
FEWEST_STRANGERS, MOST_STRANGERS = 3, 1 / 3


def mean_distance(points: np.ndarray) -> float:
    """Return the mean cosine distance between (S, E) unit ``points``."""
    return float(points.var(axis=0).sum()) * len(points) / max(len(points) - 1, 1)


def is_one_varied_category(points: np.ndarray, partitions: Iterable[np.ndarray]) -> bool:
    """Tell whether all the ``partitions`` are as faint as the poses of one category.

    Many classes that the encoder cannot tell apart pass too, so this suits only a small folder.
    """
    is_varied = VARIED_CATEGORY[0] < points.var(axis=0).sum() < VARIED_CATEGORY[1]
    are_faint = (distinctness(points, labels) < FAINT_SILHOUETTE for labels in partitions)
    return bool(is_varied) and all(are_faint)


def or_strangers(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Set the strangest small group of a single cluster apart, or else return its ``labels``.

    No silhouette shows five houses among thirty dogs, since the dogs alone count in its mean.
    """

    def strangeness(rows: np.ndarray) -> float:
        distance = 1 - points[rows].mean(axis=0) @ points[~rows].mean(axis=0)
        bar = max(STRANGER_RATIO * mean_distance(points[~rows]), LEAST_STRANGER_DISTANCE)
        return float(distance - bar)

    if labels.any() or MOST_STRANGERS * len(points) < FEWEST_STRANGERS:
        return labels
    tree = agglomerate(points, np.ones(len(points)))
    groups = [tree.cut(count) == group for count in (2, 3, 4) for group in range(count)]
    small = [
        rows for rows in groups if FEWEST_STRANGERS <= rows.sum() <= MOST_STRANGERS * len(rows)
    ]
    strangers = [rows for rows in small if strangeness(rows) > 0]
    return max(strangers, key=strangeness).astype(int) if strangers else labels
