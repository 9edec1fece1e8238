"""Score `name_clusters` on PACS, across domains and with no Hungarian match.

    python benchmarks/naming.py EMBEDDINGS [--backbones NAME ...]

A known image is right only if its cluster is marked known and has the image's own name.
"""

import argparse
from collections.abc import Sequence

import numpy as np
from embedded_sets import Task, load_tasks, parse_with_folders, print_table
from sklearn.metrics import roc_auc_score

from focus_mm.clustering import discover, name_clusters

SCORES = ['Known accuracy', 'AUROC', 'Novel named known']


def cases(task: Task) -> dict[str, list[Task]]:
    """Return the targets of each case. The references are the same for all."""
    known_classes = np.unique(task.known[1])
    is_known = np.isin(task.classes, known_classes)
    return {
        'one known class absent, each in turn': [
            task.select(task.classes != absent) for absent in known_classes
        ],
        'no novel class': [task.select(is_known)],
        'no known class': [task.select(~is_known)],
    }


def score(task: Task, count_given: bool) -> list[float]:
    """Return the `SCORES` in per cent, with NaN where one does not apply."""
    count = task.num_classes if count_given else None
    labels = discover(task.embeddings, count, task.known).labels
    names = name_clusters(task.embeddings, labels, task.known)
    named, is_known = names.is_known[labels], np.isin(task.classes, task.known[1])
    right = named & (names.nearest[labels] == task.classes)
    has_known, has_novel = is_known.any(), not is_known.all()
    return [
        100 * right[is_known].mean() if has_known else np.nan,
        100 * roc_auc_score(is_known, names.known_score) if has_known and has_novel else np.nan,
        100 * named[~is_known].mean() if has_novel else np.nan,
    ]


def score_both_ways(task: Task) -> np.ndarray:
    """Return the (3, 2) `SCORES`, with K given and with K estimated."""
    return np.transpose([score(task, count_given) for count_given in (True, False)])


def row(name: str, scores: Sequence[np.ndarray]) -> list[str]:
    means = np.mean(scores, axis=0)
    return [name, *('-' if np.isnan(a) else f'{a:.1f} / {b:.1f}' for a, b in means)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for folder in parse_with_folders(parser).folders:
        tasks = [task for task in load_tasks(folder) if task.name.startswith('pacs')]
        if not tasks:
            continue
        whole = {task.name: score_both_ways(task) for task in tasks}
        rows = [row(name, [s]) for name, s in whole.items()]
        rows.append(row('mean of the domains', list(whole.values())))
        by_domain = [cases(task) for task in tasks]
        for case in by_domain[0]:
            targets = [target for domain in by_domain for target in domain[case]]
            rows.append(row(f'mean, {case}', [score_both_ways(target) for target in targets]))
        print_table(f'{folder.name}: naming, K given / K estimated', ['Target', *SCORES], rows)


if __name__ == '__main__':
    main()
