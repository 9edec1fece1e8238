"""The entry point: embeddings in, clusters out."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .count import FEWEST_CLUSTERS, search_count
from .geometry import distinct_rows, membership
from .hierarchy import Hierarchy
from .inputs import References, as_points, as_references, check_num_clusters
from .published import brent_search, kmeans, semi_supervised_kmeans
from .results import Clustering, CountSearch
from .scores import silhouettes

METHODS = ('graph', 'kmeans', 'semi_supervised_kmeans')

# The hierarchy takes quadratic time. Images beyond this many follow their neighbours' vote.
MAX_HIERARCHY_POINTS = 30_000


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
            back if there are fewer distinct rows, or if ``semi_supervised_kmeans`` finds
            no image for a known class.
        known: (M, D) embeddings of labelled images and their M labels. They may come from
            another domain, and their classes need not occur in ``embeddings``.
        method: ``graph`` is ours. ``kmeans`` is the published protocol: one start of
            scikit-learn's k-means. ``semi_supervised_kmeans`` is GCD's. The last two
            estimate the count with GCD's Brent search, which needs ``known``.
        seed: The same input and seed give the same result.

    Returns:
        The cluster of each image, its confidence, and the evidence for an estimated count.

    Raises:
        ValueError: If an input is empty, misshapen or not finite, if there are more
            clusters than images, or if the method lacks the ``known`` that it needs.
    """
    if method not in METHODS:
        raise ValueError(f'method must be one of {", ".join(METHODS)}; got {method!r}')
    points = as_points(embeddings)
    references = None if known is None else as_references(known, points.shape[1])
    if num_clusters is not None:
        check_num_clusters(num_clusters, len(points))
    if method == 'graph':
        return _by_graph(points, num_clusters, references, seed)
    return _as_published(points, num_clusters, references, seed, method)


def _by_graph(
    points: np.ndarray, num_clusters: int | None, known: References | None, seed: int
) -> Clustering:
    # Copies of an image would fill its list of neighbours and cut it off from its category.
    distinct, copy_of = distinct_rows(points)
    if num_clusters is None and len(distinct) <= FEWEST_CLUSTERS:
        search = CountSearch((len(distinct),), (0.0,), 'too few distinct images to compare', True)
        return _summarise(points, copy_of, search)
    if num_clusters is not None and num_clusters >= len(distinct):
        return _summarise(points, copy_of, None)
    if num_clusters == 1:
        return _summarise(points, np.zeros(len(points), int), None)

    rng = np.random.default_rng(seed)
    sample = np.sort(rng.permutation(distinct)[: max(MAX_HIERARCHY_POINTS, num_clusters or 0)])
    hierarchy = Hierarchy(points[sample], known, num_clusters or math.isqrt(len(sample)), rng)
    evidence = None
    if num_clusters is None:
        num_clusters, evidence = search_count(hierarchy.score, len(sample), hierarchy.criterion)
    labels = np.empty(len(points), int)
    labels[sample] = hierarchy.partition(num_clusters)

    mapped, rest = hierarchy.space(points), np.setdiff1d(distinct, sample)
    if rest.size:
        tally = hierarchy.votes(mapped[rest]) @ membership(labels[sample]).T
        labels[rest] = tally.argmax(axis=1)
    return _summarise(mapped, labels[copy_of], evidence)


def _as_published(
    points: np.ndarray, num_clusters: int | None, known: References | None, seed: int, method: str
) -> Clustering:
    search = None
    if num_clusters is None:
        if known is None:
            raise ValueError(f'{method} needs num_clusters, or known images to estimate it')
        num_clusters, search = brent_search(points, known, seed)
    if method == 'kmeans':
        return _summarise(points, kmeans(points, num_clusters, seed), search)
    if known is None:
        raise ValueError(f'{method} needs known images')
    return _summarise(points, semi_supervised_kmeans(points, num_clusters, known, seed), search)


def _summarise(points: np.ndarray, groups: np.ndarray, search: CountSearch | None) -> Clustering:
    """Number the groups from the largest down, and rate how firmly each point sits in its own."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    labels = np.argsort(np.argsort(-sizes, kind='stable'))[groups]
    return Clustering(labels, len(sizes), (1 + silhouettes(points, labels)) / 2, search)
