"""Learn a space in which pose, colour and background count for less than category."""

from dataclasses import dataclass

import numpy as np

from .geometry import group_means, spread_rows, unit_rows
from .inputs import Examples
from .neighbours import nearest_others

WORKING_WIDTH = 384
MAX_FITTED_ROWS = 6000
NEIGHBOUR_ROUNDS = 3
MAX_ANCHORS = 2000


@dataclass(frozen=True, eq=False)
class Space:
    """A map of embeddings: subtract the (D,) ``origin``, apply (D, E) ``axes``, normalise."""

    origin: np.ndarray
    axes: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        mapped = points @ self.axes
        mapped -= self.origin @ self.axes
        return unit_rows(mapped, out=mapped)


def working_space(points: np.ndarray, known: Examples | None) -> Space:
    """Keep the ``WORKING_WIDTH`` directions that hold most of the points and the examples.

    Cosines hardly change, all later work is cheaper, and it is the same for encoders of any width.
    """
    width = points.shape[1]
    axes = np.eye(width, dtype=np.float32)
    if width > WORKING_WIDTH:
        sets = [points] if known is None else [points, known.points]
        rows = [each[spread_rows(len(each), MAX_FITTED_ROWS)] for each in sets]
        axes = principal_axes(np.concatenate(rows), WORKING_WIDTH)
    return Space(np.zeros(width, np.float32), axes)


def class_space(points: np.ndarray, known: Examples | None, width: int) -> Space:
    """Centre on (N, D) ``points`` and damp the directions in which known classes vary inside.

    Only the ``width`` principal directions are kept, since the others are mostly noise.
    """
    origin = points.mean(axis=0)
    axes = np.eye(points.shape[1], dtype=np.float32)
    if known is not None:
        axes = damping(*scatter_within(known))
    if len(axes) > width:
        rows = spread_rows(len(points), MAX_FITTED_ROWS)
        axes = axes @ principal_axes((points[rows] - origin) @ axes, width)
    return Space(origin, axes)


def neighbour_space(points: np.ndarray, space: Space, num_neighbours: int) -> Space:
    """Go on from ``space`` to damp the directions in which near neighbours differ.

    Neighbours mostly share a category, so they stand in for labels in the target's own
    domain. Each round finds better neighbours for the next.
    """
    mapped, axes = space(points), space.axes
    anchors = spread_rows(len(points), MAX_ANCHORS)
    for _ in range(NEIGHBOUR_ROUNDS):
        neighbours = nearest_others(mapped, anchors, num_neighbours)
        step = damping(scatter_of_neighbours(mapped, anchors, neighbours), len(anchors))
        mapped, axes = unit_rows(mapped @ step), axes @ step
    return Space(space.origin, axes)


def scatter_within(known: Examples) -> tuple[np.ndarray, int]:
    """Return the (D, D) scatter of examples around their classes, and its degrees of freedom."""
    residuals = known.points - group_means(known.points, known.classes)[known.classes]
    return residuals.T @ residuals, len(known.points) - len(known.names)


def scatter_of_neighbours(
    points: np.ndarray, rows: np.ndarray, neighbours: np.ndarray
) -> np.ndarray:
    """Return the (D, D) scatter of R ``rows`` of ``points`` around their (R, k) ``neighbours``."""
    offsets = (points[neighbours] - points[rows, None]).reshape(-1, points.shape[1])
    return offsets.T @ offsets


def damping(scatter: np.ndarray, num_samples: int) -> np.ndarray:
    """Return the (D, D) map that whitens a (D, D) ``scatter`` matrix as far as it can be trusted.

    Directions of less than average variance are left almost alone, since whitening them
    would amplify noise. The fewer samples per dimension, the more directions that covers.
    """
    identity = np.eye(len(scatter))
    if num_samples < 1 or not scatter.any():
        return identity.astype(np.float32)
    ridge = np.trace(scatter, dtype=float) / len(scatter) * (1 + len(scatter) / num_samples)
    # Not SciPy's: it has its own threads, which go on spinning and slow NumPy's next products.
    factor = np.linalg.cholesky(identity + scatter.astype(float) / ridge, upper=True)
    return np.linalg.inv(factor).astype(np.float32)


def principal_axes(rows: np.ndarray, count: int) -> np.ndarray:
    """Return the (D, count) directions that hold most of (N, D) ``rows``; any beyond N are zero."""
    if len(rows) >= rows.shape[1]:
        return np.linalg.eigh(rows.T @ rows)[1][:, -count:]
    energies, mixtures = np.linalg.eigh((rows @ rows.T).astype(float))
    is_real = energies[-count:] > 1e-6 * energies[-1]
    axes = unit_rows(mixtures[:, -count:].T.astype(np.float32) @ rows).T * is_real
    return np.pad(axes, ((0, 0), (0, count - axes.shape[1])))
