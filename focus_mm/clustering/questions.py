"""Choose the images whose names would teach most."""

import numpy as np

from .geometry import members_of
from .graph import transitions
from .layout import Layout

MOST_QUESTIONS = 1000
NUM_NEIGHBOURS = 7
OWN_WEIGHT = 0.3
# Below 1, so that a large region of mild doubt, which may hide a class, outweighs a few odd images.
DOUBT_POWER = 0.5
TRIES_BETWEEN_UPDATES = 100


def choose_questions(
    layout: Layout, labels: np.ndarray, is_novel: np.ndarray, confidence: np.ndarray
) -> np.ndarray:
    """Ask first for the middle of each novel cluster, and then wherever doubt is densest.

    Args:
        layout: The S images.
        labels: (S,) their categories.
        is_novel: (K,) for each category.
        confidence: (S,). An image with 1 is never asked about.

    Returns:
        Distinct rows, best first.
    """
    points, is_open = layout.points, confidence < 1
    asked = []
    members = members_of(labels)
    for rows in sorted((members[each] for each in np.flatnonzero(is_novel)), key=len, reverse=True):
        if (candidates := rows[is_open[rows]]).size:
            asked.append(candidates[(points[candidates] @ points[rows].sum(axis=0)).argmax()])
    if len(points) < 2:
        return np.array(asked, int)
    step = transitions(layout.graph(NUM_NEIGHBOURS))
    # Row i says how far an answer about image i settles each other image.
    reach = (step + step @ step).tocsr()
    reach.data /= np.maximum.reduceat(reach.data, reach.indptr[:-1]).repeat(np.diff(reach.indptr))
    # SciPy would copy the whole matrix for each product with a wider type.
    doubt = ((1 - confidence) ** DOUBT_POWER).astype(reach.dtype)

    def around(row: int) -> tuple[np.ndarray, np.ndarray]:
        near = slice(reach.indptr[row], reach.indptr[row + 1])
        return reach.indices[near], reach.data[near]

    def settle(row: int) -> None:
        others, weights = around(row)
        doubt[others] *= 1 - weights
        is_open[row], doubt[row] = False, 0

    for row in asked:
        settle(row)
    while is_open.any() and len(asked) < MOST_QUESTIONS:
        merits = np.where(is_open, doubt * (reach @ doubt + OWN_WEIGHT), -1)
        # A merit can only fall, so for a while it is enough to bring the highest up to date.
        for _ in range(TRIES_BETWEEN_UPDATES):
            if not is_open[row := int(merits.argmax())] or len(asked) == MOST_QUESTIONS:
                break
            others, weights = around(row)
            merits[row] = doubt[row] * (weights @ doubt[others] + OWN_WEIGHT)
            if merits.argmax() == row:
                asked.append(row)
                settle(row)
                merits[row] = -1
    return np.array(asked, int)
