"""Learn a space in which pose, colour and background count for less than category."""

from dataclasses import dataclass

import numpy as np

from .geometry import group_means, unit_rows
from .inputs import References
from .neighbours import nearest_others

NEIGHBOUR_ROUNDS = 3
MAX_ANCHORS = 3000


@dataclass(frozen=True, eq=False)
class Space:
    """A map of embeddings: subtract the (D,) ``origin``, apply (D, E) ``axes``, normalise."""

    origin: np.ndarray
    axes: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return unit_rows(points @ self.axes - self.origin @ self.axes)


def class_space(points: np.ndarray, known: References | None, width: int) -> Space:
    """Centre on (N, D) ``points`` and damp the directions in which known classes vary inside.

    Only the ``width`` principal directions are kept, to make the searches that follow cheaper.
    """
    origin = points.mean(axis=0)
    axes = np.eye(points.shape[1], dtype=np.float32)
    if known is not None:
        residuals = known.points - group_means(known.points, known.classes)[known.classes]
        axes = damping(residuals.T @ residuals, len(known.points) - len(known.names))
    if len(axes) > width:
        centred = points - origin
        axes = axes @ np.linalg.eigh(axes.T @ (centred.T @ centred) @ axes)[1][:, -width:]
    return Space(origin, axes)


def neighbour_space(
    points: np.ndarray, space: Space, num_neighbours: int, rng: np.random.Generator
) -> Space:
    """Go on from ``space`` to damp the directions in which near neighbours differ.

    Neighbours mostly share a category, so they stand in for labels in the target's own
    domain. Each round finds better neighbours for the next.
    """
    anchors = np.sort(rng.permutation(len(points))[:MAX_ANCHORS])
    mapped, axes = space(points), space.axes
    for _ in range(NEIGHBOUR_ROUNDS):
        offsets = mapped[nearest_others(mapped, anchors, num_neighbours)] - mapped[anchors, None]
        offsets = offsets.reshape(-1, mapped.shape[1])
        step = damping(offsets.T @ offsets, len(anchors))
        mapped, axes = unit_rows(mapped @ step), axes @ step
    return Space(space.origin, axes)


def damping(scatter: np.ndarray, num_samples: int) -> np.ndarray:
    """Return the (D, D) map that whitens a (D, D) ``scatter`` matrix as far as it can be trusted.

    Directions of less than average variance are left almost alone, since whitening them
    would amplify noise. The fewer samples per dimension, the more directions that covers.
    """
    if num_samples < 1 or not scatter.any():
        return np.eye(len(scatter), dtype=np.float32)
    variances, directions = np.linalg.eigh(scatter)
    ridge = variances.mean() * (1 + len(scatter) / num_samples)
    return directions / np.sqrt(1 + variances / ridge)
