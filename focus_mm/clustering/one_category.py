"""Tell whether images are all of one category, which no rating of clusters can say."""

from collections.abc import Iterable

import numpy as np

from .geometry import spread_rows, unit_rows
from .hierarchy import MAX_JUDGED_ROWS
from .scores import silhouettes

# Clusters of N points from one cloud reach a silhouette of about this, divided by the root of N.
CHANCE_SILHOUETTE = 1.6
MAX_CHANCE_SILHOUETTE, LARGE_FOLDER = 0.25, 150
# The mean cosine distance beyond which images are too unlike to be one category.
WIDEST_CATEGORY = 0.35
# Varied images are one category if no level reaches this silhouette. Images whose mean cosine
# distance is less are of a field that the encoder hardly knows, where even classes are that faint.
# Those whose distance is greater have too little in common.
FAINT_SILHOUETTE, VARIED_CATEGORY = 0.16, (0.12, 0.55)


def mean_distance(points: np.ndarray) -> float:
    """Return the mean cosine distance between (S, E) unit ``points``."""
    return float(points.var(axis=0).sum()) * len(points) / max(len(points) - 1, 1)


def is_chance(points: np.ndarray, labels: np.ndarray) -> bool:
    """Tell whether the clusters are no more distinct than those of a single cloud would be."""
    chance = min(CHANCE_SILHOUETTE / np.sqrt(len(points)), MAX_CHANCE_SILHOUETTE)
    # In a large folder even faint clusters are of use, and one cluster is of none.
    chance *= min(1, np.sqrt(LARGE_FOLDER / len(points)))
    return _are_below(chance, points, [labels])


def is_one_varied_category(points: np.ndarray, partitions: Iterable[np.ndarray]) -> bool:
    """Tell whether all the ``partitions`` are as faint as the poses of one category.

    Many classes that the encoder cannot tell apart pass too, so this suits only a small folder.
    """
    is_varied = VARIED_CATEGORY[0] < points.var(axis=0).sum() < VARIED_CATEGORY[1]
    return bool(is_varied) and _are_below(FAINT_SILHOUETTE, points, partitions)


def _are_below(silhouette: float, points: np.ndarray, partitions: Iterable[np.ndarray]) -> bool:
    centred = unit_rows(points - points.mean(axis=0))
    rows = spread_rows(len(points), MAX_JUDGED_ROWS)
    return all(silhouettes(centred, labels, rows).mean() < silhouette for labels in partitions)
