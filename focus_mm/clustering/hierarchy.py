"""Partitions of one set of points into any number of clusters, and how good each is."""

import numpy as np

from .geometry import group_means, unit_rows
from .graph import neighbour_graph, refine, smooth
from .inputs import References
from .linkage import agglomerate, average_cost, ward_cost
from .scores import matched_accuracy, modularity, silhouettes
from .space import Space, class_space, neighbour_space

PIECES_PER_CLUSTER = 3


class Hierarchy:
    """Ward's tree over points that were smoothed along their neighbour graph.

    The tree is built once, so trying another number of clusters costs little.

    Args:
        points: (N, D) distinct unit embeddings, at least two.
        known: Labelled images, which show what varies within a class and how fine one is.
        rng: Picks the points that the space is learnt from, when there are many.

    Attributes:
        space: The map from embeddings to where the clustering happens.
        points: (N, E) the points in that space.
        criterion: What ``score`` measures.
    """

    def __init__(
        self, points: np.ndarray, known: References | None, rng: np.random.Generator
    ) -> None:
        # Partitions are judged before the neighbours reshape the space in their own favour.
        judging_space = class_space(points, known)
        self._judged_points = judging_space(points)
        self.space = neighbour_space(points, judging_space, rng)
        self.points = self.space(points)
        self._graph = neighbour_graph(self.points)
        self._tree = agglomerate(smooth(self.points, self._graph), np.ones(len(points)), ward_cost)

        self.criterion = 'separation of the clusters'
        self._known = None
        if known is not None:
            self.criterion = 'separation times accuracy on the labelled images'
            # Centring each domain on its own mean removes much of the gap between them.
            source_space = Space(known.points.mean(axis=0), self.space.axes)
            self._known = known._replace(points=source_space(known.points))

    def partition(self, count: int) -> np.ndarray:
        """Return (N,) labels that use each of 0..``count``-1."""
        return max((refine(cut, self._graph) for cut in self._cuts(count)), key=self._silhouette)

    def score(self, count: int) -> float:
        """Rate ``count`` clusters from 0 to 1, without the cost of refining them.

        Separation is the geometric mean of silhouette, which sees distances, and modularity,
        which sees links. Known images add how well the clusters would classify them.
        """
        rated = [(self._silhouette(cut), cut) for cut in self._cuts(count)]
        silhouette, labels = max(rated, key=lambda pair: pair[0])
        separation = (max(silhouette, 0) * max(modularity(self._graph, labels), 0)) ** 0.5
        if self._known is None:
            return separation
        centres = unit_rows(group_means(self.points, labels))
        assigned = (self._known.points @ centres.T).argmax(axis=1)
        return separation * matched_accuracy(self._known.classes, assigned)

    def _cuts(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Ward's own cut, which suits even classes, and a regrouping that suits a long tail."""
        pieces = self._tree.cut(min(PIECES_PER_CLUSTER * count, len(self.points)))
        regrouped = agglomerate(group_means(self.points, pieces), np.bincount(pieces), average_cost)
        return self._tree.cut(count), regrouped.cut(count)[pieces]

    def _silhouette(self, labels: np.ndarray) -> float:
        return float(silhouettes(self._judged_points, labels).mean())
