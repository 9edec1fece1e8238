"""Choose the images whose names would teach most."""

import numpy as np
from scipy import sparse

from .geometry import members_of
from .graph import neighbour_graph, transitions

MOST_QUESTIONS = 1000
NUM_NEIGHBOURS = 7
OWN_WEIGHT = 0.3
# Below 1, so that a large region of mild doubt, which may hide a class, outweighs a few odd images.
DOUBT_POWER = 0.35


def choose_questions(
    points: np.ndarray, labels: np.ndarray, is_novel: np.ndarray, confidence: np.ndarray
) -> np.ndarray:
    """Ask first for the middle of each novel cluster, and then wherever doubt is densest.

    Args:
        points: (S, E) unit rows.
        labels: (S,) their categories.
        is_novel: (K,) for each category.
        confidence: (S,). An image with 1 is never asked about.

    Returns:
        Distinct rows, best first.
    """
    is_open = confidence < 1
    asked = []
    members = members_of(labels)
    for rows in sorted((members[each] for each in np.flatnonzero(is_novel)), key=len, reverse=True):
        if (candidates := rows[is_open[rows]]).size:
            asked.append(candidates[(points[candidates] @ points[rows].sum(axis=0)).argmax()])
    if len(points) < 2:
        return np.array(asked, int)
    step = transitions(neighbour_graph(points, NUM_NEIGHBOURS))
    # Row i says how far an answer about image i settles each other image.
    reach = (step + step @ step).tocsr()
    reach = sparse.diags_array(1 / np.ravel(reach.max(axis=1).toarray())) @ reach
    doubt = (1 - confidence) ** DOUBT_POWER
    for turn in range(min(MOST_QUESTIONS, is_open.sum())):
        if turn == len(asked):
            merit = doubt * (reach @ doubt + OWN_WEIGHT)
            asked.append(np.where(is_open, merit, -1).argmax())
        near = slice(*reach.indptr[asked[turn] : asked[turn] + 2])
        doubt[reach.indices[near]] *= 1 - reach.data[near]
        is_open[asked[turn]], doubt[asked[turn]] = False, 0
    return np.array(asked, int)
