"""Partitions of one set of points into any number of clusters, and how good each is."""

from functools import cached_property

import numpy as np
from scipy import sparse

from .count import MOST_CLUSTERS
from .geometry import group_means, membership, spread_rows
from .graph import clumps, count_pockets, refine, smooth
from .inputs import Examples
from .layout import Layout
from .linkage import Tree, agglomerate
from .neighbours import nearest, rank_weighted
from .scores import evenness, matched_share, separation
from .space import Space, class_space, neighbour_space

MIN_WIDTH, WIDTH_PER_POCKET, POINTS_PER_WIDTH, MAX_WIDTH = 32, 6, 80, 256
# Neighbours that shape the space, and neighbours in the graph.
FINE, COARSE = (3, 5), (7, 10)
FINE_UP_TO_SIZE = 20
# In so small a category, most of an image's neighbours are of other ones.
PLAIN_UP_TO_SIZE = 3
NUM_VOTES = 5
MAX_JUDGED_ROWS = 3000
# Exponents of the rating, beside a separation whose exponent is 1.
EVENNESS_POWER = 0.2
AGREEMENT_POWER = 1.4
# Where the graph has more pockets than usual, categories come in families, and finer counts gain.
COUNT_POWER, USUAL_POCKETS = 0.08, 6


class Scale:
    """The points as neighbourhoods of one size show them.

    Attributes:
        space: The one that their neighbours shaped.
        layout: The points in it.
        graph: Their links to their neighbours.
        smoothed: (N, E) each point moved towards those that it is linked with.
    """

    def __init__(self, points: np.ndarray, start: Space, neighbours: tuple[int, int]) -> None:
        # A neighbourhood must be smaller than a category, also in a small folder.
        shaping, linked = np.minimum(neighbours, len(points) // np.array([12, 8])).clip(min=1)
        self.space = neighbour_space(points, start, shaping)
        self.layout = Layout(points, self.space)
        self.graph = self.layout.graph(linked)
        self.smoothed = smooth(self.layout.points, self.graph)

    def cut(self, count: int) -> np.ndarray:
        """Cut Ward's tree into ``count`` clusters."""
        leaves, tree = self._leaves[0], self._tree
        if count > leaves.max() + 1:
            leaves = np.arange(len(leaves))
            tree = agglomerate(self.smoothed, np.bincount(leaves))
        return tree.cut(count)[leaves]

    def separation(self, labels: np.ndarray, rows: np.ndarray) -> float:
        """Rate how far apart the clusters lie, as some ``rows`` show it."""
        leaves, leaf_means = self._leaves
        of_leaves = np.empty(len(leaf_means), int)
        of_leaves[leaves] = labels
        if not np.array_equal(of_leaves[leaves], labels):
            return separation(self.smoothed, labels, rows, group_means(self.smoothed, labels))
        # A cut keeps the leaves whole, and their means are far fewer to add up than the points.
        shares = (np.bincount(leaves) / np.bincount(labels)[of_leaves]).astype(np.float32)
        return separation(self.smoothed, labels, rows, membership(of_leaves) * shares @ leaf_means)

    @cached_property
    def _leaves(self) -> tuple[np.ndarray, np.ndarray]:
        """Each point's leaf, and each leaf's mean."""
        # Starting from clumps saves most of Ward's work, provided that they outnumber any cut.
        leaves = clumps(self.graph)
        if leaves.max() < MOST_CLUSTERS:
            leaves = np.arange(len(leaves))
        return leaves, group_means(self.smoothed, leaves)

    @cached_property
    def _tree(self) -> Tree:
        leaves, means = self._leaves
        return agglomerate(means, np.bincount(leaves))


class Hierarchy:
    """Ward's trees over points that were smoothed along their neighbour graph, at two scales.

    The trees are built once, so trying another number of clusters costs little.

    Args:
        points: (N, D) distinct unit embeddings, at least two.
        known: Labelled images, which show what varies within a class and how fine one is.

    Attributes:
        start: The space before the neighbours reshaped it in their own favour.
        scales: The fine one, if categories can be that small, and then the coarse one.
        criterion: What ``rate`` measures.
    """

    def __init__(self, points: np.ndarray, known: Examples | None) -> None:
        self._points, pockets = points, count_pockets(points)
        self.start = class_space(points, known, choose_width(len(points), pockets))
        self._count_power = COUNT_POWER * np.clip(np.log(pockets / USUAL_POCKETS), -0.7, 1)
        can_be_fine = len(points) <= FINE_UP_TO_SIZE * MOST_CLUSTERS / 2
        sizes = (FINE, COARSE) if can_be_fine else (COARSE,)
        self.scales = [Scale(points, self.start, neighbours) for neighbours in sizes]
        self._judged_rows = spread_rows(len(points), MAX_JUDGED_ROWS)

        self.criterion = 'Separation of the clusters'
        self._known_votes = None
        if known is not None:
            self.criterion = 'Separation and agreement with known classes'
            # Centring each domain on its own mean removes much of the gap between them.
            finest = self.scales[0]
            visitors = Space(known.points.mean(axis=0), finest.space.axes)(known.points)
            self._known_votes = membership(known.classes) @ votes(visitors, finest.layout.points)

    def scale_for(self, count: int) -> Scale:
        is_fine = len(self.scales[0].smoothed) <= FINE_UP_TO_SIZE * count
        return self.scales[0 if is_fine else -1]

    def score(self, count: int) -> float:
        """Rate ``count`` clusters, without the cost of refining them."""
        return self.rate(self.scale_for(count).cut(count))

    def partition(self, count: int) -> np.ndarray:
        """Return (N,) labels that use each of 0..``count``-1."""
        if len(self._points) <= PLAIN_UP_TO_SIZE * count:
            return self._plain_tree.cut(count)
        scale = self.scale_for(count)
        return refine(scale.cut(count), scale.graph)

    def rate(self, labels: np.ndarray) -> float:
        """Multiply the clusters' separation by their evenness and their agreement with examples.

        Separation alone cannot choose between families, classes and poses, which all are
        separate. Sizes that come out nearly equal are seldom chance, so they count for that
        level; among uneven partitions this makes little difference. Agreement is the share of the
        examples' votes that reach their class's own cluster, so it falls when classes are merged
        and when they are split. With few classes it says less about the others, and counts less.
        """
        apart = [scale.separation(labels, self._judged_rows) for scale in self.scales]
        rating = np.prod(np.clip(apart, 0.01, 1)) ** (1 / len(apart))
        rating *= np.exp(EVENNESS_POWER * evenness(labels))
        rating *= (labels.max() + 1) ** self._count_power
        if self._known_votes is not None:
            tally = (self._known_votes @ membership(labels).T).toarray()
            rating *= matched_share(tally) ** (AGREEMENT_POWER * (1 - 1 / len(tally)))
        return float(rating)

    @cached_property
    def _plain_tree(self) -> Tree:
        return agglomerate(self.start(self._points), np.ones(len(self._points)))


def choose_width(num_points: int, pockets: float) -> int:
    """Keep enough directions to tell all the categories apart, and few more."""
    width = max(MIN_WIDTH + WIDTH_PER_POCKET * pockets, num_points / POINTS_PER_WIDTH)
    return int(min(width, MAX_WIDTH))


def votes(visitors: np.ndarray, members: np.ndarray) -> sparse.csr_array:
    """Return the (V, N) weights that each visitor gives its nearest members. A row sums to 1."""
    count = min(NUM_VOTES, len(members))
    weights = rank_weighted(nearest(visitors, members, count), len(members))
    return weights / np.float32(np.sum(1 / np.arange(1, count + 1)))
