"""Fit the weights of focus_mm/clustering/odds.py to the development data, and print them.

    python benchmarks/sorting/fit_odds.py DATA WORK

One set of weights serves all tasks: full and tiny folders, even and long-tailed ones, one to fifty
examples a class, classes that are absent, other domains, and names alone.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np
from sklearn.linear_model import LogisticRegression
from tasks import PACS, SETS, Sets, Task, is_right, parse_arguments
from vectors import arrays_of, default_encoders

from focus_mm.clustering import odds
from focus_mm.clustering.by_examples import FEWEST_TO_LEARN_FROM
from focus_mm.clustering.confidence import row_signs
from focus_mm.clustering.decisions import decide
from focus_mm.clustering.grouping import group
from focus_mm.clustering.inputs import as_examples
from focus_mm.clustering.sample import take_sample
from focus_mm.clustering.weighing import weigh

ROWS_PER_TASK = 80


def tasks_within(sets: Sets, name: str) -> Iterator[tuple[Task, float]]:
    """Yield tasks with their weights."""
    for seed in (1, 2):
        half, everything = sets.task(name, 0.5, seed=seed), sets.task(name, 1, 5 * seed, seed)
        known = list(dict.fromkeys(half.labelled.values()))
        novel = sorted(set(half.classes) - set(known))
        yield half, 2
        yield sets.task(name, 0.5, 2 * seed - 1, seed + 2), 1
        yield sets.task(name, 0.2, 10, seed + 4), 0.5
        yield half.long_tailed(seed), 0.5
        yield half.only(novel + known[: len(known) // (2 * seed)]), 0.5
        yield half.only(novel), 0.5
        yield half.some(30, seed), 0.5
        yield half.some(3, seed), 1
        yield everything, 0.5
        yield sets.task(name, 1, 1, seed), 0.5
        yield everything.long_tailed(seed), 0.7
        yield everything.only(known[:1]), 1.5
        yield from ((everything.some(count, seed), 0.7) for count in (1, 10, 100))

        plain = sets.task(name, seed=seed)
        listed, some = replace(plain, listed=known + novel), replace(plain, listed=known)
        yield from ((each, 1) for each in (plain, plain.long_tailed(seed), plain.some(100, seed)))
        yield plain.only(known[:3]), 1
        yield listed, 3
        yield from ((each, 1) for each in (listed.long_tailed(seed), listed.some(30, seed), some))
        yield from ((each, 0.5) for each in (listed.only(known), some.some(30), some.only(novel)))


def tasks_across(sets: Sets) -> Iterator[tuple[Task, float]]:
    random = np.random.default_rng(0)
    fine = [('Cars-40', 'Cars-40 sketch'), ('Catalogue', 'Groceries')]
    for source, target in permutations(PACS, 2):
        yield (
            sets.across(source, target, random.permutation(list(sets.files(target)))[:4]).some(
                2500
            ),
            1,
        )
    for source, target in [*permutations(PACS, 2), *fine * 6]:
        classes = random.permutation(list(sets.files(target))).tolist()
        known, novel = classes[: (len(classes) + 1) // 2], classes[(len(classes) + 1) // 2 :]
        half = sets.across(source, target, known, random.choice([5, 20, 50]), whole=False)
        everything = sets.across(source, target, classes, 10, whole=False)
        yield half, 2
        yield half.only(novel), 0.5
        yield from ((half.only(novel + known[start::2] + known[2:3]), 0.7) for start in (0, 1))
        yield sets.across(source, target, known, 1, whole=False), 0.5
        yield from ((each, 0.5) for each in (everything, everything.some(30)))


class Case:
    """A task that is clustered once, and weighed again as the weights are fitted."""

    def __init__(self, task: Task, weight: float, encoders: list) -> None:
        points, known, self.words = arrays_of(task, encoders)
        examples = known and as_examples(known, points.shape[1])
        self.task, self.weight, self.sample = task, weight, take_sample(points, examples, 1, 0)
        self.grouping = group(self.sample.points, self.sample.known, None, self.sample.are_bursts)

    def signs(self) -> dict[str, np.ndarray]:
        """Return each image's signs, and what is true of it."""
        names, evidence = weigh(self.sample, self.grouping, self.words)
        categories = self.grouping.labels
        if evidence:
            categories = decide(evidence.choices, evidence.known, categories)
        used, labels = np.unique(categories, return_inverse=True)
        classes = np.where(used < len(names), used, -1)
        rows = row_signs(self.grouping.layout, labels, classes, evidence)
        signs = {**(evidence.signs if evidence else {}), **rows}
        scenes = self.sample.scene_of
        given = np.append(names, '')[classes[labels]][scenes]
        return {
            key: np.broadcast_to(each, labels.shape)[scenes] for key, each in signs.items()
        } | dict(
            is_known=self.task.is_known,
            is_present=np.full(len(scenes), self.task.is_known.any()),
            is_named=given != '',
            is_right=is_right(self.task, labels[scenes], given),
        )


def fit(name: str, cases: list[Case], truth: str, where: bool | None = None) -> None:
    """Fit one set of odds: to all images, or to those that were named or not."""
    columns, tables, weights = list(getattr(odds, name).weights), [], []
    for case in cases:
        signs = case.signs()
        rows = np.random.default_rng(0).permutation(len(signs[truth]))[:ROWS_PER_TASK]
        weight = case.weight / max(len(rows), 6)
        rows = rows if where is None else rows[signs['is_named'][rows] == where]
        tables.append(np.stack([signs[key][rows] for key in (*columns, truth)], axis=1))
        weights += [weight] * len(rows)
    table = np.concatenate(tables)
    model = LogisticRegression(alpha=0.1, solver='newton-cholesky').fit(
        table[:, :-1], table[:, -1], weights
    )
    fitted = dict(zip(columns, model.coef_[0].round(2).tolist(), strict=True))
    setattr(odds, name, odds.Odds(round(float(model.intercept_[0]), 2), fitted))
    arguments = ', '.join(f'{key}={value}' for key, value in fitted.items())
    print(f'{name} = Odds({getattr(odds, name).bias}, dict({arguments}))', flush=True)


def fit_all(cases: list[Case]) -> None:
    labelled = [case for case in cases if case.task.labelled]
    listed = [case for case in cases if case.task.listed]
    large = [case for case in labelled if len(case.task.truth) >= FEWEST_TO_LEARN_FROM]
    fit('ANY_CLASS_IS_PRESENT', large, 'is_present')
    fit('OF_A_LABELLED_CLASS', labelled, 'is_known')
    fit('OF_A_LISTED_CLASS', listed, 'is_known')
    fit('RIGHT_BY_EXAMPLES', labelled, 'is_right', where=True)
    fit('RIGHT_BY_WORDS', listed, 'is_right', where=True)
    fit('RIGHT_GROUP', cases, 'is_right', where=False)


def all_cases(sets: Sets) -> list[Case]:
    tasks = [each for name in list(SETS)[:-1] for each in tasks_within(sets, name)]
    both = default_encoders()
    cases = [Case(task, weight, both) for task, weight in [*tasks, *tasks_across(sets)]]
    # The light encoder alone shows what a weak result looks like.
    return cases + [Case(task, weight, both[1:]) for task, weight in tasks[::5] if not task.listed]


if __name__ == '__main__':
    fit_all(all_cases(parse_arguments(argparse.ArgumentParser(description=__doc__))[1]))
