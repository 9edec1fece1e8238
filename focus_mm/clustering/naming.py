"""Decide which clusters are known classes and which are novel."""

import numpy as np
from numpy.typing import ArrayLike

from .geometry import group_means, unit_rows
from .inputs import as_cluster_labels, as_points, as_references
from .results import ClusterNames


def name_clusters(
    embeddings: ArrayLike, labels: ArrayLike, known: tuple[ArrayLike, ArrayLike]
) -> ClusterNames:
    """Match clusters with known classes."""
    points = as_points(embeddings)
    labels = as_cluster_labels(labels, len(points))
    references = as_references(known, points.shape[1])
    prototypes = unit_rows(group_means(references.points, references.classes))
    similarity = unit_rows(group_means(points, labels)) @ prototypes.T
    nearest = similarity.argmax(axis=1)
    is_known = similarity.argmax(axis=0)[nearest] == np.arange(len(nearest))
    return ClusterNames(references.names[nearest], is_known, similarity.max(axis=1)[labels])
