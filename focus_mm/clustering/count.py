"""Search for the number of clusters that scores best."""

from collections.abc import Callable, Mapping

import numpy as np

FEWEST_CLUSTERS = 2
MOST_CLUSTERS = 1000
MIN_MEAN_CLUSTER_SIZE = 3
GRID_RATIO = 1.12
# Another count is worth naming if it differs by this factor and scores nearly as well.
OTHER_LEVEL = 1.3
PLAUSIBLE_SHARE = 0.8


def most_clusters(num_points: int) -> int:
    return int(np.clip(num_points // MIN_MEAN_CLUSTER_SIZE, FEWEST_CLUSTERS, MOST_CLUSTERS))


def search_count(score: Callable[[int], float], num_points: int) -> dict[int, float]:
    """Score counts on a geometric grid, then close in on the best by halving the gaps beside it."""
    most = most_clusters(num_points)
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
    return dict(sorted(scores.items()))


def other_levels(scores: Mapping[int, float], chosen: int) -> tuple[int, ...]:
    """Return the best coarser and the best finer count, as far as they are plausible."""
    bar = PLAUSIBLE_SHARE * max(scores.values())
    coarser = [count for count in scores if count * OTHER_LEVEL <= chosen]
    finer = [count for count in scores if count >= chosen * OTHER_LEVEL]
    bests = (max(side, key=scores.__getitem__) for side in (coarser, finer) if side)
    return tuple(count for count in bests if scores[count] >= bar)
