"""Decide which whole clusters are known classes and which are novel."""

import numpy as np
from numpy.typing import ArrayLike

from .geometry import group_means, unit_rows
from .inputs import as_cluster_labels, as_examples, as_points
from .matches import Matches
from .results import ClusterNames

# Lets a split class name all its parts, but not the look-alike class next to it.
SHARE_OF_CLASS_BEST = 2 / 3
# An absent class still has a best cluster, but a poor one beside the classes that are present.
SHARE_OF_TYPICAL_MATCH = 1 / 2


def name_clusters(
    embeddings: ArrayLike, labels: ArrayLike, known: tuple[ArrayLike, ArrayLike]
) -> ClusterNames:
    """Match clusters with known classes, which may come from another domain.

    No match is forced: a known class may name several clusters or none. To give each image a
    decision of its own, use ``sort_images``.

    Args:
        embeddings: (N, D), one row per image.
        labels: (N,) cluster of each image, using each of 0..K-1.
        known: (M, D) embeddings of labelled images and their M labels.

    Returns:
        Each cluster's nearest known label and whether it is that class, and a score per image.

    Example:
        >>> import numpy as np
        >>> from focus_mm.clustering import name_clusters
        >>> centres = np.eye(16)[:3].repeat(20, axis=0)
        >>> images = centres + np.random.default_rng(0).normal(0, 0.1, centres.shape)
        >>> known = images[[0, 1, 20, 21]], ['cat', 'cat', 'dog', 'dog']
        >>> name_clusters(images, np.arange(3).repeat(20), known).is_known.tolist()
        [True, True, False]

    Raises:
        ValueError: If an input is empty, misshapen or not finite.
    """
    points = as_points(embeddings)
    labels = as_cluster_labels(labels, len(points))
    examples = as_examples(known, points.shape[1])
    matches = Matches(points, labels, examples)
    is_known = (
        (matches.strength > matches.bar)
        & (matches.strength >= SHARE_OF_CLASS_BEST * matches.class_best)
        & (matches.strength >= SHARE_OF_TYPICAL_MATCH * matches.typical)
    )
    # Whitening erases mere resemblance, which is all that a novel cluster has to go by.
    resemblance = group_means(points, labels) @ unit_rows(group_means(*examples[:2])).T
    likeness = np.where(is_known[:, None], matches.cosines, resemblance)
    return ClusterNames(
        nearest=examples.names[likeness.argmax(axis=1)],
        is_known=is_known,
        known_score=(matches.cosines.max(axis=1)[labels] + matches.image_cosines) / 2,
    )
