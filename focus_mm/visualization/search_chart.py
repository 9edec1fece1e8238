"""Lay out the chart of the search for the number of clusters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from focus_mm.clustering import CountSearch

# A search that spans more than this factor would crowd its small candidates on a linear axis.
_LOG_AXIS_RATIO = 20


class ChartPoint(NamedTuple):
    """A candidate and its place, in per cent of the chart from its top left corner."""

    candidate: int
    score: float
    x: float
    y: float


@dataclass(frozen=True)
class SearchChart:
    """The curve of score against the number of clusters."""

    points: list[ChartPoint]
    x_range: tuple[int, int]
    y_range: tuple[float, float]
    chosen_x: float
    is_logarithmic: bool


def lay_out_search(search: CountSearch, chosen: int) -> SearchChart | None:
    """Return the chart, or None if no candidate has a score. ``chosen`` need not be one."""
    scored = sorted(
        (int(candidate), float(score))
        for candidate, score in zip(search.candidates, search.scores, strict=True)
        if np.isfinite(score)
    )
    if not scored:
        return None
    candidates, scores = zip(*scored, strict=True)
    counts = np.array([*candidates, chosen])
    is_logarithmic = bool(counts.max() > _LOG_AXIS_RATIO * counts.min())
    *xs, chosen_x = _per_cent(np.log(counts) if is_logarithmic else counts)
    ys = _per_cent(-np.array(scores))
    return SearchChart(
        points=list(map(ChartPoint, candidates, scores, xs, ys, strict=True)),
        x_range=(int(counts.min()), int(counts.max())),
        y_range=(min(scores), max(scores)),
        chosen_x=chosen_x,
        is_logarithmic=is_logarithmic,
    )


def _per_cent(values: np.ndarray) -> list[float]:
    if not np.ptp(values):
        return [50.0] * len(values)
    return (100 * (values - values.min()) / np.ptp(values)).round(2).tolist()
