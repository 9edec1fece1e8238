"""Points in a space, with their nearest neighbours, which are costly to find and so found once."""

from functools import cached_property

import numpy as np
from scipy import sparse

from .graph import linked
from .neighbours import nearest_others
from .space import Space

MOST_NEIGHBOURS = 10


class Layout:
    """The (N, E) unit ``points`` to which ``space`` maps (N, D) ones, or else those."""

    def __init__(self, points: np.ndarray, space: Space | None = None) -> None:
        width = points.shape[1]
        self.space = space or Space(np.zeros(width, np.float32), np.eye(width, dtype=np.float32))
        self.points = space(points) if space else points

    @cached_property
    def neighbours(self) -> np.ndarray:
        """Each point's nearest others, nearest first: (N, 10), or fewer if N is small."""
        return nearest_others(self.points, np.arange(len(self.points)), MOST_NEIGHBOURS)

    def graph(self, num_neighbours: int) -> sparse.csr_array:
        return linked(self.neighbours[:, :num_neighbours])
