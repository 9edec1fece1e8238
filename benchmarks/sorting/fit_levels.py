"""Fit the weights for small folders in focus_mm/clustering/odds.py, and print them.

    python benchmarks/sorting/fit_levels.py DATA WORK

It also prints how each set fares under weights that were fitted without it.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from commands import print_table
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from tasks import SETS, Sets, Task, is_matched, parse_arguments
from vectors import arrays_of, default_encoders

from focus_mm.clustering import odds
from focus_mm.clustering.confidence import confidence_in_groups
from focus_mm.clustering.grouping import choose_count
from focus_mm.clustering.hierarchy import Hierarchy
from focus_mm.clustering.levels import FEWEST_POINTS, Levels
from focus_mm.clustering.sample import take_sample

NUMS_OF_CLASSES, SIZES = (1, 2, 3, 5, 10, 20), (14, 25, 45, 70, 100, 170, 300, 450)
LONG_TAILED, WITH_LIGHT_ENCODER = 0.3, 0.15
# A partition that is this much less accurate than the best counts 1/e as much.
TOLERANCE = 0.04
PENALTY = 0.025
FAR_TOO_SURE = 0.3


def small_tasks(whole: Task, random: np.random.Generator) -> Iterator[Task]:
    classes = np.unique(whole.classes)
    counts = [count for count in NUMS_OF_CLASSES if count < len(classes)] + [len(classes)] * 3
    for count in counts:
        for size in SIZES:
            task = whole.only(random.permutation(classes)[:count])
            if count > 2 and random.random() < LONG_TAILED:
                task = task.long_tailed(random.integers(1000))
            if len(task.truth) >= 0.7 * size:
                yield task.some(size, random.integers(1000))


class Case:
    """A small folder's scenes, with their levels and the rating's own choice."""

    def __init__(self, name: str, classes: np.ndarray, points: np.ndarray) -> None:
        hierarchy = Hierarchy(points, None)
        rated = choose_count(points, None, hierarchy, are_bursts=False)
        self.family, self.classes = name.split()[0], classes
        self.favourite, self.levels = rated.labels, Levels(points, hierarchy)
        self.plain_confidence = confidence_in_groups(rated.layout, rated.labels).mean()
        accuracies = [is_matched(classes, labels).mean() for labels in self.levels.partitions]
        self.meant = softmax(np.array(accuracies) / TOLERANCE)

    def scores(self) -> dict[str, float]:
        labels = self.levels.choose(self.favourite)
        before, now = (is_matched(self.classes, each).mean() for each in (self.favourite, labels))
        plain = odds.RIGHT_GROUP(self.levels.row_signs(labels))
        gap = expit(plain - self.levels.caution(labels)).mean() - now
        gap_before = self.plain_confidence - before
        return {
            'All': 100 * now,
            'Gap': 100 * gap,
            'Far too sure': 100.0 * (gap > FAR_TOO_SURE),
            'The rating alone: All': 100 * before,
            'Its gap': 100 * gap_before,
            'It is far too sure': 100.0 * (gap_before > FAR_TOO_SURE),
        }


def all_cases(sets: Sets) -> Iterator[Case]:
    random = np.random.default_rng(0)
    for name in list(SETS)[:-2]:
        for task in small_tasks(sets.task(name), random):
            encoders = default_encoders()[random.random() < WITH_LIGHT_ENCODER :]
            sample = take_sample(arrays_of(task, encoders).embeddings, None, 1, 0)
            if len(sample.points) >= FEWEST_POINTS:
                first_shots = np.unique(sample.scene_of, return_index=True)[1]
                yield Case(name, task.classes[first_shots], sample.points)


def fit_meant_level(cases: list[Case]) -> odds.Odds:
    """Fit a softmax over each folder's partitions."""
    columns, most = list(odds.MEANT_LEVEL.weights), max(len(case.meant) for case in cases)
    signs, meant = np.zeros((len(cases), most, len(columns))), np.zeros((len(cases), most))
    padding = np.full(meant.shape, -1e9)
    for row, case in enumerate(cases):
        own = row, slice(len(case.meant))
        signs[own] = np.stack([case.levels.signs[key] for key in columns], axis=1)
        meant[own], padding[own] = case.meant, 0

    def loss_and_slope(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(signs @ weights + padding, axis=1)
        slope = np.tensordot(np.exp(logs) - meant, signs) + 2 * PENALTY * weights
        return PENALTY * weights @ weights - (meant * logs).sum(), slope

    weights = minimize(loss_and_slope, np.zeros(len(columns)), jac=True).x
    return odds.Odds(0, dict(zip(columns, weights.round(2).tolist(), strict=True)))


def fit_confidence(cases: list[Case]) -> odds.Odds:
    columns, tables, are_right, weights = list(odds.RIGHT_AT_ANY_LEVEL.weights), [], [], []
    for case in cases:
        signs = case.levels.row_signs(labels := case.levels.choose(case.favourite))
        tables.append(np.stack([signs[key] for key in columns], axis=1))
        are_right += is_matched(case.classes, labels).tolist()
        weights += [1 / len(labels)] * len(labels)
    model = LogisticRegression(alpha=0.1, solver='newton-cholesky')
    model.fit(np.concatenate(tables), are_right, weights)
    fitted = dict(zip(columns, model.coef_[0].round(2).tolist(), strict=True))
    return odds.Odds(round(float(model.intercept_[0]), 2), fitted)


def fit_all(cases: list[Case]) -> None:
    odds.MEANT_LEVEL = fit_meant_level(cases)
    odds.RIGHT_AT_ANY_LEVEL = fit_confidence(cases)


def print_held_out(cases: list[Case]) -> None:
    rows = {}
    for family in dict.fromkeys(case.family for case in cases):
        fit_all([case for case in cases if case.family != family])
        scores = [case.scores() for case in cases if case.family == family]
        rows[family] = {key: np.mean([each[key] for each in scores]) for key in scores[0]}
    print_table('Small folders of a set that the weights were not fitted to', rows)


if __name__ == '__main__':
    cases = list(all_cases(parse_arguments(argparse.ArgumentParser(description=__doc__))[1]))
    print_held_out(cases)
    fit_all(cases)
    print(f'\nMEANT_LEVEL = {odds.MEANT_LEVEL}\nRIGHT_AT_ANY_LEVEL = {odds.RIGHT_AT_ANY_LEVEL}')
