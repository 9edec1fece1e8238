"""Run a task through `focus-mm discover`, on links whose names say nothing of their classes."""

import contextlib
import csv
import io
import json
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tasks import Task, is_matched, is_right

from focus_mm.cli import main


class Outcome(NamedTuple):
    """The rows of `clusters.csv`, in the task's order. A novel image has an empty name."""

    task: Task
    clusters: np.ndarray
    names: np.ndarray
    confidence: np.ndarray
    verdict: str

    @property
    def all(self) -> float:
        return 100 * is_matched(self.task.classes, self.clusters).mean()

    @property
    def named(self) -> float:
        return 100 * (self.names == self.task.classes)[self.task.is_known].mean()

    @property
    def flagged(self) -> float:
        return 100 * (self.names == '')[~self.task.is_known].mean()

    @property
    def count_error(self) -> float:
        return 100 * abs(len(set(self.clusters)) / len(set(self.task.classes)) - 1)

    @property
    def overconfidence(self) -> float:
        right = is_right(self.task, self.clusters, self.names)
        return 100 * (self.confidence.mean() - right.mean())


def focus_mm(*arguments: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        main(list(map(str, arguments)))


def link(files: list[Path], folder: Path) -> list[str]:
    """Link the files in a shuffled order, and return each one's new name."""
    folder.mkdir(parents=True)
    numbers = np.random.default_rng(0).permutation(len(files))
    names = [f'{number:06}{file.suffix}' for number, file in zip(numbers, files, strict=True)]
    for name, file in zip(names, files, strict=True):
        (folder / name).symlink_to(file)
    return names


def write_answers(file: Path, names: dict) -> Path:
    with file.open('w', newline='') as stream:
        csv.writer(stream).writerows([('path', 'name'), *names.items()])
    return file


def discover(task: Task, folder: Path, *options: object) -> list[str]:
    """Sort the task's images into `folder/out`, and return their paths there."""
    shutil.rmtree(folder, ignore_errors=True)
    paths = link(list(task.truth), folder / 'in')
    if task.labelled:
        options += '--labelled', write_answers(folder / 'labelled.csv', task.labelled)
    if task.listed:
        (folder / 'names.txt').write_text('\n'.join(task.listed))
        options += '--classes', folder / 'names.txt'
    focus_mm('discover', folder / 'in', '--out', folder / 'out', *options)
    return paths


def read_outcome(task: Task, folder: Path, paths: list[str]) -> Outcome:
    with (folder / 'out/clusters.csv').open(newline='') as stream:
        by_path = {row['path']: row for row in csv.DictReader(stream)}
    rows = [by_path[path] for path in paths]
    return Outcome(
        task,
        np.array([int(row['cluster']) for row in rows]),
        np.array([row['name'] * (row['status'] == 'known') for row in rows]),
        np.array([float(row['confidence']) for row in rows]),
        json.loads((folder / 'out/summary.json').read_text())['verdict'],
    )


def run(task: Task, folder: Path, *options: object) -> Outcome:
    return read_outcome(task, folder, discover(task, folder, *options))


def print_table(title: str, rows: dict[str, dict[str, object]], with_mean: bool = True) -> None:
    columns = list(next(iter(rows.values())))
    if with_mean:
        values = {key: [row[key] for row in rows.values()] for key in columns}
        means = {
            key: np.mean(each) if isinstance(each[0], float) else '' for key, each in values.items()
        }
        rows = rows | {'Mean': means}
    print(f'\n### {title}\n\n| | {" | ".join(columns)} |\n|{"---|" * (len(columns) + 1)}')
    for name, row in rows.items():
        cells = (f'{cell:.1f}' if isinstance(cell, float) else str(cell) for cell in row.values())
        print(f'| {name} | {" | ".join(cells)} |', flush=True)
