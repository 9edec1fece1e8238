"""Learn a space in which pose, colour and background count for less than category."""

from dataclasses import dataclass

import numpy as np

from .geometry import group_means, unit_rows
from .inputs import References
from .neighbours import nearest_others

MAX_DIMENSIONS = 256
NEIGHBOUR_ROUNDS = 3
NEIGHBOURS = 5
MAX_ANCHORS = 3000
RIDGE = 1


@dataclass(frozen=True, eq=False)
class Space:
    """A map of embeddings: subtract the (D,) ``origin``, apply (D, E) ``axes``, normalise."""

    origin: np.ndarray
    axes: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return unit_rows(points @ self.axes - self.origin @ self.axes)


def class_space(points: np.ndarray, known: References | None) -> Space:
    """Centre on (N, D) ``points`` and damp the directions in which known classes vary inside."""
    origin = points.mean(axis=0)
    axes = np.eye(points.shape[1], dtype=np.float32)
    if known is not None:
        residuals = known.points - group_means(known.points, known.classes)[known.classes]
        axes = damping(residuals, len(known.points) - len(known.names))
    if axes.shape[1] > MAX_DIMENSIONS:
        spread = (points - origin) @ axes
        axes = axes @ np.linalg.eigh(spread.T @ spread)[1][:, -MAX_DIMENSIONS:]
    return Space(origin, axes)


def neighbour_space(points: np.ndarray, space: Space, rng: np.random.Generator) -> Space:
    """Go on to damp the directions in which near neighbours differ.

    Neighbours mostly share a category, so they stand in for labels in the target's own
    domain. Each round finds better neighbours for the next.
    """
    anchors = rng.permutation(len(points))[:MAX_ANCHORS]
    for _ in range(NEIGHBOUR_ROUNDS):
        mapped = space(points)
        differences = mapped[nearest_others(mapped, anchors, NEIGHBOURS)] - mapped[anchors, None]
        axes = damping(differences.reshape(-1, mapped.shape[1]), len(anchors))
        space = Space(space.origin, space.axes @ axes)
    return space


def damping(variations: np.ndarray, num_independent: int) -> np.ndarray:
    """Return the (D, D) map that whitens (M, D) ``variations``, as far as they can be trusted.

    The ridge is the mean variance, so no direction is much amplified, and it grows as
    ``num_independent`` samples become few for the dimension.
    """
    width = variations.shape[1]
    if not variations.any():
        return np.eye(width, dtype=np.float32)
    variances, directions = np.linalg.eigh(variations.T @ variations)
    ridge = RIDGE + width / num_independent
    return directions / np.sqrt(1 + variances / variances.mean() / ridge)
