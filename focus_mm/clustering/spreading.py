"""Let the images whose class is given speak for those that they are linked with."""

import numpy as np

from .graph import transitions
from .layout import Layout

NUM_NEIGHBOURS, NUM_STEPS, PERSISTENCE = 5, 40, 0.95
# The power of the walk's verdict, and the share that a class keeps where no walk arrives.
POWER, FLOOR = 3, 0.01


def spread(
    choices: np.ndarray, layout: Layout, rows: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Favour the class at which a random walk from each image tends to arrive.

    A class's mean cannot follow a category that is drawn out or has several poses; a walk can.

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
    graph = layout.graph(NUM_NEIGHBOURS)
    sources = np.zeros((len(choices), len(given)), np.float32)
    sources[rows, columns] = 1 / graph.sum(axis=1)[rows]
    step, arrivals = PERSISTENCE * transitions(graph), sources
    for _ in range(NUM_STEPS):
        arrivals = step @ arrivals + sources
    # Each class sends out as much as any other, however many images it was given.
    arrivals /= arrivals.sum(axis=0)
    shares = arrivals / arrivals.sum(axis=1, keepdims=True).clip(min=1e-30)
    favoured = choices[:, given] * (shares + FLOOR) ** POWER
    favoured /= favoured.sum(axis=1, keepdims=True).clip(min=1e-30)
    choices = choices.copy()
    choices[:, given] = favoured * choices[:, given].sum(axis=1, keepdims=True)
    return choices
