"""Redraw the borders of clusters, in the space that tells those very clusters apart."""

import numpy as np
from scipy.special import softmax

from .geometry import likeness_to_others, unit_rows
from .graph import transitions
from .layout import Layout
from .space import damping

# Fewer points than the first cannot shape a space. More than the second have shaped it already.
FEWEST_POINTS, MOST_POINTS = 200, 3000
NUM_ROUNDS, NUM_NEIGHBOURS = 10, 10
# Logits for a cosine, and for all of a point's neighbours.
COSINE_WEIGHT, NEIGHBOUR_WEIGHT = 30, 1
# A smaller cluster has too few other members to vouch for any one.
FEWEST_MEMBERS = 4


def redraw_borders(labels: np.ndarray, points: np.ndarray, layout: Layout) -> np.ndarray:
    """Alternate a discriminant analysis with a soft assignment. No cluster is allowed to vanish.

    The hierarchy saw only the strongest directions, and a faint one may tell look-alikes apart.

    Args:
        labels: (S,) using each of 0..K-1.
        points: (S, E) unit rows.
        layout: It has their neighbours.
    """
    sizes = np.bincount(labels)
    if len(sizes) == 1 or not FEWEST_POINTS <= len(points) <= MOST_POINTS:
        return labels
    centred, step = points - points.mean(axis=0), transitions(layout.graph(NUM_NEIGHBOURS))
    chances, is_free = np.eye(len(sizes), dtype=np.float32)[labels], sizes[labels] >= FEWEST_MEMBERS
    for _ in range(NUM_ROUNDS):
        residuals = centred - chances @ (chances.T @ centred / chances.sum(axis=0)[:, None])
        mapped = unit_rows(centred @ damping(residuals.T @ residuals, len(points)))
        logits = COSINE_WEIGHT * likeness_to_others(mapped, chances)
        chances[is_free] = softmax(logits + NEIGHBOUR_WEIGHT * (step @ chances), axis=1)[is_free]
        if len(np.unique(moved := chances.argmax(axis=1))) < len(sizes):
            break
        labels = moved
    return labels
