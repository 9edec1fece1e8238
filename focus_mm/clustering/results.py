"""What clustering and naming return."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class CountSearch:
    """The evidence for an estimated number of clusters.

    Attributes:
        candidates: The counts that were tried, ascending.
        scores: One score per candidate; higher is better.
        criterion: What the scores measure, short enough for an axis label.
        on_bound: Whether the chosen count is at an end of the search range,
            in which case the true count may lie beyond it.
        alternatives: A coarser and a finer count, as far as they score nearly as well.
    """

    candidates: tuple[int, ...]
    scores: tuple[float, ...]
    criterion: str
    on_bound: bool
    alternatives: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Clustering:
    """A partition of N images.

    Attributes:
        labels: (N,) cluster of each image, from 0, largest cluster first.
        num_clusters: How many clusters there are. None of them is empty.
        confidence: (N,) from 0 to 1, an estimate of the chance that an image is in the right
            cluster.
        search: The evidence for ``num_clusters``, or None if that was given.
    """

    labels: np.ndarray
    num_clusters: int
    confidence: np.ndarray
    search: CountSearch | None


@dataclass(frozen=True, eq=False)
class ClusterNames:
    """How K clusters of N images relate to the known classes.

    Attributes:
        nearest: (K,) the known label that each cluster is most like.
        is_known: (K,) whether the cluster is that class; otherwise it is novel.
        known_score: (N,) higher for images more likely to be of a known class.
    """

    nearest: np.ndarray
    is_known: np.ndarray
    known_score: np.ndarray
