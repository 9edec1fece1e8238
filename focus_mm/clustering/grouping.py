"""Our clusterer: group a sample of the images, and let the others follow their neighbours."""

from dataclasses import dataclass, replace

import numpy as np

from .borders import redraw_borders
from .count import FEWEST_CLUSTERS, most_clusters, other_levels, search_count
from .distinctness import is_chance, or_few_distinct
from .graph import count_pockets
from .hierarchy import Hierarchy, choose_width
from .inputs import Examples
from .layout import Layout
from .levels import FEWEST_POINTS, MOST_POINTS, Levels
from .one_category import WIDEST_CATEGORY, mean_distance, or_strangers
from .repairs import join_pieces, join_twins, part_strangers
from .results import CountSearch
from .sample import Sample
from .space import class_space

# Counts whose cuts are refined before one is chosen. In a large sample, that changes little.
NUM_FINALISTS, POINTS_FOR_FINALISTS = 10, 15_000


@dataclass(frozen=True, eq=False)
class Grouping:
    """A partition of a sample.

    Attributes:
        labels: (S,) using each of 0..K-1.
        layout: The sample's points, where the clusters are most distinct.
        search: The evidence for K, unless that was given.
        caution: The log odds that a point's group loses, because K itself is in doubt.
    """

    labels: np.ndarray
    layout: Layout
    search: CountSearch | None
    caution: float = 0

    def redrawn(self, points: np.ndarray) -> Grouping:
        """Redraw the borders among the sample's ``points``."""
        return replace(self, labels=redraw_borders(self.labels, points, self.layout))


def group(
    points: np.ndarray, known: Examples | None, num_clusters: int | None, are_bursts: bool = False
) -> Grouping:
    """Cluster (S, E) distinct unit ``points``, into as many clusters as there seem to be.

    If they ``are_bursts`` and form no clusters, each of them is a category.
    """
    size = len(points)
    if num_clusters is None and size <= FEWEST_CLUSTERS:
        count = size if mean_distance(points) > WIDEST_CATEGORY else 1
        search = CountSearch((count,), (0.0,), 'Too few distinct images to compare', True)
        return Grouping(np.arange(size) % count, Layout(points), search)
    if num_clusters is not None and not 1 < num_clusters < size:
        return Grouping(np.arange(size) % num_clusters, Layout(points), None)

    hierarchy = Hierarchy(points, known)
    if num_clusters is not None:
        labels = hierarchy.partition(num_clusters)
        return Grouping(labels, hierarchy.scale_for(num_clusters).layout, None).redrawn(points)
    rated = choose_count(points, known, hierarchy, are_bursts)
    chosen = at_likeliest_level(rated, points, hierarchy) if known is None else rated
    return chosen.redrawn(points)


def choose_count(
    points: np.ndarray, known: Examples | None, hierarchy: Hierarchy, are_bursts: bool
) -> Grouping:
    """Take the partition that the ``hierarchy`` of the ``points`` rates best, and repair it."""
    size = len(points)
    scores = search_count(hierarchy.score, size)
    finalists = []
    num_finalists = np.clip(POINTS_FOR_FINALISTS // size, 1, NUM_FINALISTS)
    for count in sorted(scores, key=scores.__getitem__, reverse=True)[:num_finalists]:
        finalists.append(hierarchy.partition(count))
        scores[count] = hierarchy.rate(finalists[-1])
    labels = max(finalists, key=lambda labels: scores[labels.max() + 1])
    count = int(labels.max()) + 1
    layout, others = hierarchy.scale_for(count).layout, other_levels(scores, count)
    is_one_cloud = is_chance(points, labels)
    if is_one_cloud and mean_distance(points) < WIDEST_CATEGORY:
        labels, others = np.zeros(size, int), (count,)
    elif is_one_cloud and are_bursts:
        labels, others = np.arange(size), (count,)
    else:
        plain = hierarchy.start(points)
        labels = join_twins(part_strangers(labels, plain, hierarchy.scale_for(count)), plain)
        if known is not None:
            labels = join_pieces(labels, points, known)
    on_bound = labels.max() + 1 in (1, FEWEST_CLUSTERS, most_clusters(size))
    search = CountSearch(
        tuple(scores), tuple(scores.values()), hierarchy.criterion, on_bound, others
    )
    return Grouping(labels, layout, search)


def at_likeliest_level(
    rated: Grouping,
    points: np.ndarray,
    hierarchy: Hierarchy | None = None,
    expects_many: bool = False,
) -> Grouping:
    """Weigh a small folder's clusters against its other levels, in a hierarchy without examples.

    If the caller ``expects_many`` categories, faint clusters are not taken for a single one.
    """
    is_each_a_category = rated.labels.max() + 1 == len(points)
    if is_each_a_category or not FEWEST_CLUSTERS < len(points) < MOST_POINTS:
        return rated
    hierarchy = hierarchy or Hierarchy(points, None)
    levels = Levels(points, hierarchy) if len(points) >= FEWEST_POINTS else None
    labels = levels.choose(rated.labels, expects_many) if levels else rated.labels
    labels = or_strangers(points, or_few_distinct(points, labels, hierarchy.partition))
    layout, search = rated.layout, rated.search
    if search and labels is not rated.labels:
        count = int(labels.max()) + 1
        layout = hierarchy.scale_for(count).layout
        scores = dict(zip(search.candidates, search.scores, strict=True))
        if count > 1:
            scores = dict(sorted((scores | {count: hierarchy.rate(labels)}).items()))
        others = (int(rated.labels.max()) + 1,)
        on_bound = count == 1 or (levels is not None and labels is levels.partitions[-1])
        search = CountSearch(tuple(scores), (*scores.values(),), search.criterion, on_bound, others)
    return Grouping(labels, layout, search, levels.caution(labels) if levels else 0)


def regroup(sample: Sample, clusters: np.ndarray, layout: Layout | None = None) -> Grouping:
    """Take over the (N,) ``clusters`` of the images, in their ``layout`` or one that suits them."""
    labels, rows = np.zeros(len(sample.points), int), np.flatnonzero(sample.scene_of >= 0)
    labels[sample.scene_of[rows]] = clusters[rows]
    names, labels = np.unique(labels, return_inverse=True)
    if layout is None:
        width = choose_width(len(labels), count_pockets(sample.points))
        space = class_space(sample.points, Examples(sample.points, labels, names), width)
        layout = Layout(sample.points, space)
    return Grouping(labels, layout, None)
