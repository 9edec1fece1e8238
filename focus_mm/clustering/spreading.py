"""Let the images whose class is given speak for those that they are linked with."""

import numpy as np
from scipy.special import softmax

from .graph import transitions
from .layout import Layout

NUM_NEIGHBOURS, NUM_STEPS, PERSISTENCE = 5, 40, 0.95
# The power of the walk's verdict, and the share that a class keeps where no walk arrives.
POWER, FLOOR = 3, 0.01
FIT_WEIGHT, GIVEN_WEIGHT, RIDGE = 20, 8, 0.5


def spread(
    choices: np.ndarray, layout: Layout, rows: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Correct the chances by what a class's mean cannot show: its shape, and where it borders.

    Args:
        choices: (S, C) the chance of each class. One that no given image has keeps its chance.
        layout: The S images.
        rows: (M,) the images whose class is given.
        classes: (M,) their columns of ``choices``.

    Returns:
        New ``choices``.
    """
    given, columns = np.unique(classes, return_inverse=True)
    if len(given) < 2 or len(choices) < 2:
        return choices
    certain = np.zeros((len(choices), len(given)), np.float32)
    certain[rows, columns] = 1
    chances = _shares(choices[:, given] * (_arrivals(layout, certain) + FLOOR) ** POWER)
    chances = _shares(chances * softmax(FIT_WEIGHT * _fit(layout.points, chances, certain), axis=1))
    choices = choices.copy()
    choices[:, given] = chances * choices[:, given].sum(axis=1, keepdims=True)
    return choices


def _arrivals(layout: Layout, certain: np.ndarray) -> np.ndarray:
    """Return the share of the random walks from each image that meet each class's given images."""
    graph = layout.graph(NUM_NEIGHBOURS)
    arrivals = sources = certain / graph.sum(axis=1)[:, None]
    step = PERSISTENCE * transitions(graph)
    for _ in range(NUM_STEPS):
        arrivals = step @ arrivals + sources
    # Each class sends out as much as any other, however many images it was given.
    return _shares(arrivals / arrivals.sum(axis=0))


def _fit(points: np.ndarray, chances: np.ndarray, certain: np.ndarray) -> np.ndarray:
    """Predict the chances by ridge regression, in which a given image outweighs several others."""
    is_given = certain.any(axis=1, keepdims=True)
    weighted = (points * np.where(is_given, GIVEN_WEIGHT, np.float32(1))).T
    moments = weighted @ points + RIDGE * np.eye(len(weighted), dtype=np.float32)
    return points @ np.linalg.solve(moments, weighted @ np.where(is_given, certain, chances))


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True).clip(min=1e-30)
