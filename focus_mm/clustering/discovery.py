"""The entry point: embeddings in, clusters out."""

import numpy as np
from numpy.typing import ArrayLike

from .confidence import confidence_in_groups
from .following import follow
from .geometry import by_size
from .grouping import group
from .inputs import Examples, as_examples, as_points, check_num_clusters
from .layout import Layout
from .results import Clustering
from .sample import take_sample

METHODS = ('graph', 'kmeans', 'semi_supervised_kmeans', 'mean_shift')


def discover(
    embeddings: ArrayLike,
    num_clusters: int | None = None,
    known: tuple[ArrayLike, ArrayLike] | None = None,
    *,
    method: str = 'graph',
    seed: int = 0,
) -> Clustering:
    """Group images into categories.

    Args:
        embeddings: (N, D), one row per image. Only the direction of a row counts.
        num_clusters: How many categories there are, or None to estimate it. Fewer come
            back if there are fewer distinct rows, or if a method that clusters ``known``
            too gives a cluster to those alone.
        known: (M, D) embeddings of labelled images and their M labels. They may come from
            another domain, and their classes need not occur in ``embeddings``.
        method: ``graph`` is ours. ``kmeans`` is the published protocol: one start of
            scikit-learn's k-means. ``semi_supervised_kmeans`` is GCD's, and ``mean_shift`` CMS's.
            These three estimate the count with GCD's Brent search, which needs ``known``.
        seed: The same input and seed give the same result.

    Returns:
        The cluster of each image, its confidence, and the evidence for an estimated count.

    Example:
        >>> import numpy as np
        >>> from focus_mm.clustering import discover
        >>> centres = np.eye(16)[:3].repeat(20, axis=0)
        >>> noise = np.random.default_rng(0).normal(0, 0.1, centres.shape)
        >>> discover(centres + noise).num_clusters
        3

    Raises:
        ValueError: If an input is empty, misshapen or not finite, if there are more
            clusters than images, or if the method lacks the ``known`` that it needs.
    """
    if method not in METHODS:
        raise ValueError(f'method must be one of {", ".join(METHODS)}; got {method!r}')
    points = as_points(embeddings)
    examples = None if known is None else as_examples(known, points.shape[1])
    if num_clusters is not None:
        check_num_clusters(num_clusters, len(points))
    if method != 'graph':
        return _as_published(points, num_clusters, examples, seed, method)
    sample = take_sample(points, examples, num_clusters or 1, seed)
    grouping = group(sample.points, sample.known, num_clusters, sample.are_bursts)
    confidence = confidence_in_groups(grouping.layout, grouping.labels, grouping.caution)
    labels, confidence = follow(points, sample, grouping.layout, grouping.labels, confidence)
    return Clustering(by_size(labels), int(labels.max()) + 1, confidence, grouping.search)


def _as_published(
    points: np.ndarray, num_clusters: int | None, known: Examples | None, seed: int, method: str
) -> Clustering:
    # Importing scikit-learn takes longer than our own method needs for most folders.
    from .published import brent_search, kmeans, mean_shift, semi_supervised_kmeans

    search = None
    if num_clusters is None:
        if known is None:
            raise ValueError(f'{method} needs num_clusters, or known images to estimate it')
        num_clusters, search = brent_search(points, known, seed)
    if method == 'kmeans':
        labels = by_size(kmeans(points, num_clusters, seed))
    elif known is None:
        raise ValueError(f'{method} needs known images')
    elif method == 'mean_shift':
        labels = by_size(mean_shift(points, num_clusters, known))
    else:
        labels = by_size(semi_supervised_kmeans(points, num_clusters, known, seed))
    confidence = confidence_in_groups(Layout(points), labels)
    return Clustering(labels, int(labels.max()) + 1, confidence, search)
