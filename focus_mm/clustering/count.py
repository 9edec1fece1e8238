"""Search for the number of clusters that scores best."""

from collections.abc import Callable

import numpy as np

from .results import CountSearch

FEWEST_CLUSTERS = 2
MOST_CLUSTERS = 1000
MIN_MEAN_CLUSTER_SIZE = 3
GRID_RATIO = 1.2


def search_count(
    score: Callable[[int], float], num_points: int, criterion: str
) -> tuple[int, CountSearch]:
    """Scan counts on a geometric grid, then close in on the best by halving the gaps beside it.

    Returns:
        The best count (the smallest, in a tie) and every score that was computed.
    """
    most = int(np.clip(num_points // MIN_MEAN_CLUSTER_SIZE, FEWEST_CLUSTERS, MOST_CLUSTERS))
    num_steps = int(np.ceil(np.log(most / FEWEST_CLUSTERS) / np.log(GRID_RATIO)))
    untried = set(np.geomspace(FEWEST_CLUSTERS, most, num_steps + 1).round().astype(int).tolist())
    scores: dict[int, float] = {}
    while untried:
        scores |= {count: score(count) for count in untried}
        counts = sorted(scores)
        best = max(counts, key=scores.__getitem__)
        place = counts.index(best)
        beside = counts[max(place - 1, 0) : place + 2]
        untried = {(best + other) // 2 for other in beside} - scores.keys()
    candidates, values = zip(*sorted(scores.items()), strict=True)
    return best, CountSearch(candidates, values, criterion, best in (FEWEST_CLUSTERS, most))
