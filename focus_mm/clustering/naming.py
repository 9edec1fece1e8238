"""Decide which whole clusters are known classes and which are novel."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from .by_examples import weigh_examples
from .geometry import group_means, unit_rows
from .inputs import as_cluster_labels, as_examples, as_points
from .results import ClusterNames
from .space import working_space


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
    space = working_space(points, examples)
    evidence = weigh_examples(
        space(points), labels, examples._replace(points=space(examples.points))
    )
    is_known = group_means(expit(evidence.known)[:, None], labels)[:, 0] > 0.5
    # The evidence discounts mere resemblance, which is all that a novel cluster has to go by.
    resemblance = group_means(points, labels) @ unit_rows(group_means(*examples[:2])).T
    likeness = np.where(is_known[:, None], group_means(evidence.choices, labels), resemblance)
    return ClusterNames(
        nearest=examples.names[likeness.argmax(axis=1)],
        is_known=is_known,
        known_score=evidence.known,
    )
