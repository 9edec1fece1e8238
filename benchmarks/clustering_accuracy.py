"""Score `discover` against k-means on frozen embeddings, with K given and estimated.

    python benchmarks/clustering_accuracy.py EMBEDDINGS [--backbones NAME ...] [--published]

Accuracy is All, in per cent, under one Hungarian match. Target labels only score.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from embedded_sets import (
    Task,
    accuracy,
    draw,
    load_tasks,
    parse_with_folders,
    print_table,
)
from sklearn.cluster import KMeans

from focus_mm.clustering import discover

WHOLE = 'whole'
TAIL_RATIO = 20


@dataclass(frozen=True)
class Outcome:
    """What `discover` reached on one task, with or without the references."""

    given: float
    estimated: float
    count: int


@dataclass(frozen=True)
class Record:
    """One task's accuracies."""

    name: str
    variant: str
    num_classes: int
    one_start: float
    ten_starts: float
    labelled: Outcome
    unlabelled: Outcome


def variants(task: Task) -> Iterator[tuple[str, Task]]:
    """Yield the whole set, then subsets with other class sizes and counts."""
    rng = np.random.default_rng(0)
    classes, sizes = rng.permutation(task.num_classes), np.bincount(task.classes)
    head = int(np.median(sizes))
    tail = np.geomspace(head, head / TAIL_RATIO, len(classes)).round().astype(int)
    yield WHOLE, task
    for name, quotas in {
        '10 per class': [(c, 10) for c in classes],
        f'{TAIL_RATIO}:1 tail': list(zip(classes, tail, strict=True)),
        'half the classes': [(c, 500) for c in classes[: (len(classes) + 1) // 2]],
    }.items():
        yield name, task.select(draw(task.classes, quotas, rng))


def run(variant: str, task: Task) -> Record:
    def outcome(known: tuple[np.ndarray, np.ndarray] | None) -> Outcome:
        given = discover(task.embeddings, task.num_classes, known)
        estimated = discover(task.embeddings, None, known)
        return Outcome(
            accuracy(task.classes, given.labels),
            accuracy(task.classes, estimated.labels),
            estimated.num_clusters,
        )

    one_start = discover(task.embeddings, task.num_classes, method='kmeans').labels
    ten_starts = KMeans(task.num_classes, n_init=10, random_state=0).fit_predict(task.embeddings)
    return Record(
        task.name,
        variant,
        task.num_classes,
        accuracy(task.classes, one_start),
        accuracy(task.classes, ten_starts),
        outcome(task.known),
        outcome(None),
    )


def print_whole_sets(backbone: str, records: Sequence[Record]) -> None:
    def row(name: str, group: Sequence[Record]) -> list[str]:
        given = [(r.one_start, r.ten_starts, r.labelled.given, r.unlabelled.given) for r in group]
        cells = [name, str(group[0].num_classes), *(f'{x:.1f}' for x in np.mean(given, axis=0))]
        for outcomes in ([r.labelled for r in group], [r.unlabelled for r in group]):
            count = f' ({outcomes[0].count})' if len(group) == 1 else ''
            cells.append(f'{np.mean([o.estimated for o in outcomes]):.1f}{count}')
        return cells

    whole = [r for r in records if r.variant == WHOLE]
    rows = [row(r.name, [r]) for r in whole]
    if pacs := [r for r in whole if r.name.startswith('pacs')]:
        rows.append(row(f'mean of {len(pacs)} PACS domains', pacs))
    header = ['Set', 'K', 'k-means, 1 start', 'k-means, 10 starts', 'K given', 'K given, no labels']
    header += ['K estimated', 'K estimated, no labels']
    print_table(f'{backbone}: accuracy on whole sets (K found)', header, rows)


def print_summary(backbone: str, records: Sequence[Record]) -> None:
    def row(name: str, group: Sequence[Record]) -> list[str]:
        gain_cells, count_cells = [], []
        for outcomes in ([r.labelled for r in group], [r.unlabelled for r in group]):
            pairs = list(zip(group, outcomes, strict=True))
            gains = [o.given - r.ten_starts for r, o in pairs]
            error = np.mean([abs(o.count / r.num_classes - 1) for r, o in pairs])
            lost = np.mean([o.given - o.estimated for o in outcomes])
            gain_cells.append(f'{np.mean(gains):+.1f} ({min(gains):+.1f})')
            count_cells.append(f'{error:.0%}, {lost:.1f}')
        return [name, str(len(group)), *gain_cells, *count_cells]

    groups = {
        variant: [r for r in records if r.variant == variant]
        for variant in dict.fromkeys(r.variant for r in records)
    }
    groups |= {
        'all PACS tasks': [r for r in records if r.name.startswith('pacs')],
        'all tasks': list(records),
    }
    header = ['Tasks', 'Number', 'Gain (worst)', 'Gain (worst), no labels']
    header += ['K error, points lost', 'K error, points lost, no labels']
    rows = [row(name, group) for name, group in groups.items() if group]
    print_table(
        f'{backbone}: gain over ten-start k-means, and the cost of not knowing K', header, rows
    )


def print_published(folder: Path) -> None:
    def row(task: Task) -> list[str]:
        embeddings, known = task.embeddings, task.known
        held = discover(embeddings, task.num_classes, known, method='semi_supervised_kmeans')
        brent = discover(embeddings, None, known, method='kmeans')
        return [
            task.name,
            str(task.num_classes),
            f'{accuracy(task.classes, held.labels):.1f}',
            f'{accuracy(task.classes, brent.labels):.1f} ({brent.num_clusters})',
        ]

    header = ['Set', 'K', 'Semi-supervised k-means, K given', 'k-means, K by Brent search']
    print_table(f"{folder.name}: GCD's procedures (K found)", header, map(row, load_tasks(folder)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument('--published', action='store_true', help="add GCD's procedures (slow)")
    args = parse_with_folders(parser)
    for folder in args.folders:
        records = [run(*variant) for task in load_tasks(folder) for variant in variants(task)]
        print_whole_sets(folder.name, records)
        print_summary(folder.name, records)
        if args.published:
            print_published(folder)


if __name__ == '__main__':
    main()
