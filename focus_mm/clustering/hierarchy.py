"""Partitions of one set of points into any number of clusters, and how good each is."""

import numpy as np
from scipy import sparse

from .count import MOST_CLUSTERS
from .geometry import group_means, membership
from .graph import clumps, neighbour_graph, refine, smooth
from .inputs import References
from .linkage import agglomerate, average_cost, ward_cost
from .neighbours import nearest, rank_weighted
from .scores import matched_share, retention, silhouettes
from .space import Space, class_space, neighbour_space

PIECES_PER_CLUSTER = 2
MAX_NEIGHBOURS = 10
MIN_WIDTH = 256
WIDTH_PER_CLASS = 3
MAX_JUDGED_ROWS = 4000


class Hierarchy:
    """Ward's tree over points that were smoothed along their neighbour graph.

    The tree is built once, so trying another number of clusters costs little.

    Args:
        points: (N, D) distinct unit embeddings, at least two.
        known: Labelled images, which show what varies within a class and how fine one is.
        rough_count: A guess at the number of classes. Neighbourhoods must be smaller than
            a class, and the space wide enough to tell all of them apart.
        rng: Picks the points that the space is learnt from, when there are many.

    Attributes:
        space: The map from embeddings to where the clustering happens.
        points: (N, E) the points in that space.
        criterion: What ``score`` measures.
    """

    def __init__(
        self,
        points: np.ndarray,
        known: References | None,
        rough_count: int,
        rng: np.random.Generator,
    ) -> None:
        self._num_neighbours = int(np.clip(len(points) // rough_count - 1, 1, MAX_NEIGHBOURS))
        width = max(MIN_WIDTH, WIDTH_PER_CLASS * rough_count)
        # Partitions are judged before the neighbours reshape the space in their own favour.
        judging_space = class_space(points, known, width)
        self._judged_points = judging_space(points)
        # Only the nearer half shapes the space: a wrong neighbour damps a class difference.
        self.space = neighbour_space(points, judging_space, self._num_neighbours // 2, rng)
        self.points = self.space(points)
        self._graph = neighbour_graph(self.points, self._num_neighbours)
        self._judged_rows = np.sort(rng.permutation(len(points))[:MAX_JUDGED_ROWS])

        # Starting from clumps saves most of Ward's work, provided that they outnumber any cut.
        self._leaves = clumps(self._graph)
        if self._leaves.max() < PIECES_PER_CLUSTER * max(rough_count, MOST_CLUSTERS):
            self._leaves = np.arange(len(points))
        means = group_means(smooth(self.points, self._graph), self._leaves)
        self._tree = agglomerate(means, np.bincount(self._leaves), ward_cost)

        self.criterion = 'separation of the clusters'
        self._known_votes = None
        if known is not None:
            self.criterion = 'separation and agreement with known classes'
            # Centring each domain on its own mean removes much of the gap between them.
            source_space = Space(known.points.mean(axis=0), self.space.axes)
            self._known_votes = membership(known.classes) @ self.votes(source_space(known.points))

    def votes(self, visitors: np.ndarray) -> sparse.csr_array:
        """Return the (V, N) weights that (V, E) points in ``space`` give their nearest members."""
        neighbours = nearest(visitors, self.points, self._num_neighbours)
        return rank_weighted(neighbours, len(self.points))

    def partition(self, count: int) -> np.ndarray:
        """Return (N,) labels that use each of 0..``count``-1."""
        ward, regrouped = (refine(cut, self._graph) for cut in self._cuts(count))
        # Leaving a family of classes whole flatters the silhouette, so the links must agree.
        if retention(self._graph, regrouped) < retention(self._graph, ward):
            return ward
        return max(ward, regrouped, key=self._rate)

    def score(self, count: int) -> float:
        """Rate ``count`` clusters from 0 to 1, without the cost of refining them."""
        return max(map(self._rate, self._cuts(count)))

    def _cuts(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Ward's own cut, which suits even classes, and a regrouping that suits a long tail."""
        pieces = self._tree.cut(PIECES_PER_CLUSTER * count)[self._leaves]
        regrouped = agglomerate(group_means(self.points, pieces), np.bincount(pieces), average_cost)
        return self._tree.cut(count)[self._leaves], regrouped.cut(count)[pieces]

    def _rate(self, labels: np.ndarray) -> float:
        """Multiply the clusters' separation by their agreement with the known classes.

        Separation joins silhouette, which sees distances, and retention, which charges for
        every link cut. Agreement is the share of the known images' votes that reach their
        class's own cluster, so it falls when classes are merged and when they are split.
        With many classes it is squared, to outweigh the silhouette's liking for broad families.
        With few it counts for less, since merging the other classes then costs it nothing.
        """
        silhouette = silhouettes(self._judged_points, labels, self._judged_rows).mean()
        separation = float(np.sqrt(max(silhouette, 0) * max(retention(self._graph, labels), 0)))
        if self._known_votes is None:
            return separation
        votes = (self._known_votes @ membership(labels).T).toarray()
        return separation * matched_share(votes) ** (2 * (1 - 1 / len(votes)))
