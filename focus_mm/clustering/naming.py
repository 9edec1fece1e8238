"""Decide which clusters are known classes and which are novel."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import median_abs_deviation

from .geometry import group_means, unit_rows
from .inputs import as_cluster_labels, as_points, as_references
from .results import ClusterNames
from .space import Space, damping

# A match must stand this many standard deviations above the pairs that do not match...
MISMATCH_DEVIATIONS = 3
# ...and above the cosine of random directions, which guards a table too small to have a spread.
CHANCE_DEVIATIONS = 1.5
# Lets a split class name all its parts, but not the look-alike class next to it.
SHARE_OF_CLASS_BEST = 2 / 3
# An absent class still has a best cluster, but a poor one beside the classes that are present.
SHARE_OF_TYPICAL_MATCH = 1 / 2


def name_clusters(
    embeddings: ArrayLike, labels: ArrayLike, known: tuple[ArrayLike, ArrayLike]
) -> ClusterNames:
    """Match clusters with known classes, which may come from another domain.

    No match is forced: a known class may name several clusters or none.

    Args:
        embeddings: (N, D), one row per image.
        labels: (N,) cluster of each image, using each of 0..K-1.
        known: (M, D) embeddings of labelled images and their M labels.

    Returns:
        Each cluster's nearest known label and whether it is that class, and a score per image.

    Raises:
        ValueError: If an input is empty, misshapen or not finite.
    """
    points = as_points(embeddings)
    labels = as_cluster_labels(labels, len(points))
    references = as_references(known, points.shape[1])
    cluster_means = group_means(points, labels)
    class_means = group_means(references.points, references.classes)

    space = _shared_space(points, references.points)
    cluster_cosines = space(cluster_means) @ space(class_means).T
    image_cosines = space(points) @ space(class_means).T
    is_known = _convincing_matches(cluster_cosines, chance=points.shape[1] ** -0.5)
    # Whitening erases mere resemblance, which is all that a novel cluster has to go by.
    resemblance = cluster_means @ unit_rows(class_means).T
    nearest = np.where(is_known, cluster_cosines.argmax(axis=1), resemblance.argmax(axis=1))
    return ClusterNames(
        nearest=references.names[nearest],
        is_known=is_known,
        known_score=(cluster_cosines[labels] + image_cosines).max(axis=1) / 2,
    )


def _shared_space(target: np.ndarray, source: np.ndarray) -> Space:
    """Whiten both domains at once, with equal weight and without centring.

    That mutes what many images share, be it a domain's style or the look of all animals,
    so only a likeness peculiar to one class still gives a large cosine. Centring would make
    the answer depend on which other classes the target happens to hold.
    """
    moments = target.T @ target / len(target) + source.T @ source / len(source)
    axes = damping(moments, 2 * min(len(target), len(source)))
    return Space(np.zeros(len(axes), np.float32), axes)


def _convincing_matches(cosines: np.ndarray, chance: float) -> np.ndarray:
    """Tell from (K, C) cluster-to-class ``cosines`` which clusters are their nearest class.

    A domain gap shrinks every cosine, so the bars are set by the table itself.
    """
    nearest = cosines.argmax(axis=1)
    mismatches = cosines[nearest[:, None] != np.arange(cosines.shape[1])]
    if not mismatches.size:
        mismatches = np.zeros(1)
    excess = cosines - np.median(mismatches)
    strength, class_best = excess.max(axis=1), excess.max(axis=0)[nearest]

    noise = median_abs_deviation(mismatches, scale='normal')
    stands_out = strength > max(MISMATCH_DEVIATIONS * noise, CHANCE_DEVIATIONS * chance)
    mutual = stands_out & (strength == class_best)
    if not mutual.any():
        return mutual
    return (
        stands_out
        & (strength >= SHARE_OF_CLASS_BEST * class_best)
        & (strength >= SHARE_OF_TYPICAL_MATCH * np.median(strength[mutual]))
    )
