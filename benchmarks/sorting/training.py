"""Measure `focus-mm discover --train` beside the same command without it, with K estimated.

    python benchmarks/sorting/training.py DATA WORK [--sets NAME ...] [--resamples N]

Each figure is the mean over resamples of 95% of the images, since the estimate of K can jump.
"""

import argparse

import numpy as np
from commands import print_table, run
from tasks import SETS, Sets, Task, parse_arguments

ACROSS = 'Cars-40 sketch'


def tasks_of(sets: Sets, name: str) -> dict[str, Task]:
    labelled = sets.task(name, 0.5)
    if name == ACROSS:
        labelled = sets.across('Cars-40', name, list(sets.files(name))[:20], whole=False)
        return {'Labels': labelled, 'No labels': Task(name, labelled.truth)}
    return {'Labels': labelled, 'No labels': sets.task(name)}


def compare(sets: Sets, name: str, resamples: int) -> dict[str, object]:
    row: dict[str, object] = {}
    for kind, task in tasks_of(sets, name).items():
        parts = [task.some(int(0.95 * len(task.truth)), seed) for seed in range(resamples)]
        for column, options in dict(frozen=[], trained=['--train']).items():
            scores = [run(part, sets.work / 'run', *options).all for part in parts]
            row[f'{kind}: {column}'] = np.mean(scores)
    return row


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    development = ['EuroSAT', 'Blood cells', 'Groceries', 'Cars-40']
    parser.add_argument('--sets', nargs='+', choices=SETS, default=development)
    parser.add_argument('--resamples', type=int, default=3)
    args, sets = parse_arguments(parser)
    print_table('All', {name: compare(sets, name, args.resamples) for name in args.sets})
