"""Tell whether images are all of one category, which no rating of clusters can say."""

from collections.abc import Iterable

import numpy as np

from .distinctness import distinctness

# The mean cosine distance beyond which images are too unlike to be one category.
WIDEST_CATEGORY = 0.35
# Varied images are one category if no level reaches this silhouette. Images whose mean cosine
# distance is less are of a field that the encoder hardly knows, where even classes are that faint.
# Those whose distance is greater have too little in common.
FAINT_SILHOUETTE, VARIED_CATEGORY = 0.16, (0.12, 0.55)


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
