"""Measure what answers teach, and how well new images join a result. No labels are given at first.

    python benchmarks/sorting/corrections.py DATA WORK

A script answers the top of `questions.csv` from the truth, in rounds of half an answer a class.
Accuracy after answers is plain: an image counts only if it has its class's name.
"""

import argparse
import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
from commands import discover, focus_mm, link, print_table, read_outcome, run, write_answers
from sklearn.linear_model import LogisticRegression
from tasks import EIGHT, Sets, Task, parse_arguments
from vectors import arrays_of

from focus_mm.apis import Result

ROUNDS, SINGLE_IMAGES = 10, 40


def answering(task: Task, sets: Sets) -> dict[str, float]:
    folder, num_classes = sets.work / 'run', len(set(task.classes))
    paths = discover(task, folder)
    truth, scores = dict(zip(paths, task.classes, strict=True)), []
    for step in np.diff(np.arange(ROUNDS + 1) * num_classes // 2):
        with (folder / 'out/questions.csv').open(newline='') as stream:
            asked = [row['path'] for row in csv.DictReader(stream)][:step]
        edits = write_answers(folder / 'answers.csv', {path: truth[path] for path in asked})
        focus_mm('correct', folder / 'out', edits)
        scores.append(100 * (read_outcome(task, folder, paths).names == task.classes).mean())
    points = arrays_of(task).embeddings
    rows = np.random.default_rng(0).permutation(len(points))[: 5 * num_classes]
    peer = LogisticRegression(alpha=0.01, max_iter=1000).fit(points[rows], task.classes[rows])
    return {f'{count} a class': scores[2 * count - 1] for count in (1, 2, 3, 5)} | {
        'Worst fall in a round': max(0.0, -np.diff(scores).min()),
        '5 random a class, logistic regression': 100 * peer.score(points, task.classes),
    }


def sort_four_fifths(task: Task, folder: Path, fifth: int) -> tuple[Task, list[str], list[str]]:
    """Return the task with that fifth last, the paths of the sorted images, and the others'."""
    order = np.random.default_rng(0).permutation(len(task.truth))
    files = list(task.truth)
    later = [files[row] for row in np.sort(np.array_split(order, 5)[fifth])]
    first = {file: name for file, name in task.truth.items() if file not in later}
    paths = discover(replace(task, truth=first), folder)
    return replace(task, truth=first | task.truth), paths, link(later, folder / 'new')


def adding_a_fifth(task: Task, sets: Sets) -> dict[str, float]:
    """Hold out each fifth in turn, since one split alone varies by more than the difference."""
    folder, scores = sets.work / 'run', []
    for fifth in range(5):
        ordered, paths, new = sort_four_fifths(task, folder, fifth)
        focus_mm('add', folder / 'out', folder / 'new')
        scores.append(read_outcome(ordered, folder, paths + [f'../new/{p}' for p in new]).all)
    return {'All at once': run(task, folder).all, 'A fifth added': np.mean(scores)}


def adding_one(task: Task, sets: Sets) -> dict[str, float]:
    folder = sets.work / 'run'
    ordered, paths, new = sort_four_fifths(task, folder, 4)
    later = dict(list(ordered.truth.items())[len(paths) :])
    points, (examples, labels), _ = arrays_of(task)
    nearest = dict(
        zip(task.truth, np.array(labels)[(points @ examples.T).argmax(axis=1)], strict=True)
    )
    singles = [(path, file) for path, file in zip(new, later, strict=True) if later[file] in labels]
    singles = [
        singles[row] for row in np.random.default_rng(0).permutation(len(singles))[:SINGLE_IMAGES]
    ]
    ours = []
    with Result(folder / 'out') as result:
        for path, file in singles:
            result.add([folder / 'new' / path])
            ours.append(result.discovery[-1]['name'] == later[file])
            result.undo()
    return {
        'One known image added': 100 * np.mean(ours),
        'Its nearest labelled image': 100 * np.mean([nearest[f] == later[f] for _, f in singles]),
    }


def adding_a_class(task: Task, sets: Sets) -> dict[str, float]:
    """Sort half of the images of all classes but three, and add one class's images at a time."""
    folder, classes = (
        sets.work / 'run',
        np.random.default_rng(0).permutation(np.unique(task.classes)),
    )
    first = task.only(classes[3:]).some(len(task.only(classes[3:]).truth) // 2)
    discover(first, folder)
    opened = []
    with Result(folder / 'out') as result:
        for name in classes[:6]:
            files = [file for file in task.only([name]).truth if file not in first.truth]
            link(files, new := folder / f'new{len(opened)}')
            first_new_id = result.discovery.next_id
            result.add(new)
            opened.append(100 * (result.discovery.labels[-len(files) :] >= first_new_id).mean())
            result.undo()
    return {
        'A new class opens a cluster': np.mean(opened[:3]),
        'An old one does': np.mean(opened[3:]),
    }


if __name__ == '__main__':
    _, sets = parse_arguments(argparse.ArgumentParser(description=__doc__))
    print_table('Answers', {name: answering(sets.task(name), sets) for name in EIGHT})
    print_table(
        'Adding, with half of the classes labelled',
        {
            name: adding_a_fifth(sets.task(name, 0.5), sets)
            | adding_one(sets.task(name, 0.5), sets)
            | adding_a_class(sets.task(name), sets)
            for name in EIGHT
        },
    )
