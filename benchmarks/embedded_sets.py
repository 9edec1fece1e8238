"""What the clustering benchmarks share: the embedded sets, accuracy and table printing.

The folder holds `<backbone>/<set>.npz`, as `benchmarks/embed_sets.py` writes it.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics.cluster import contingency_matrix

from focus_mm.clustering.scores import matched_share

REFERENCES_PER_CLASS = 50


class Source(NamedTuple):
    """Where a set's labelled references come from, and how many of its classes are known."""

    name: str
    num_known: int
    same_photographs: bool = False


SOURCES = {
    'pacs_photo': Source('pacs_art_painting', 4),
    'pacs_art_painting': Source('pacs_photo', 4),
    'pacs_sketch': Source('pacs_photo', 4),
    'pacs_cartoon': Source('pacs_photo', 4),
    'cars40_real': Source('cars40_real', 20, same_photographs=True),
    'cars40_sketch': Source('cars40_real', 20, same_photographs=True),
    'cub30_real': Source('cub30_real', 15, same_photographs=True),
}


@dataclass(frozen=True, eq=False)
class Task:
    """Target images to cluster, their classes (for scoring only), and labelled references."""

    name: str
    embeddings: np.ndarray
    classes: np.ndarray
    known: tuple[np.ndarray, np.ndarray]

    @property
    def num_classes(self) -> int:
        return len(np.unique(self.classes))

    def select(self, rows: np.ndarray) -> 'Task':
        return replace(self, embeddings=self.embeddings[rows], classes=self.classes[rows])


def parse_with_folders(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Parse the command line, adding `folders`: the folder of each backbone asked for."""
    parser.add_argument('folder', type=Path, help='written by benchmarks/embed_sets.py')
    parser.add_argument('--backbones', nargs='+', help='default: all in the folder')
    args = parser.parse_args()
    found = sorted({path.parent for path in args.folder.glob('*/*.npz')})
    args.folders = [path for path in found if path.name in (args.backbones or [path.name])]
    if not args.folders:
        parser.error(f'no <backbone>/<set>.npz in {args.folder}')
    return args


def load_tasks(folder: Path) -> Iterator[Task]:
    """Yield a task for each set that one backbone's ``folder`` holds along with its source."""
    for name, source in SOURCES.items():
        paths = folder / f'{name}.npz', folder / f'{source.name}.npz'
        if not all(path.exists() for path in paths):
            continue
        target, labelled = (dict(np.load(path)) for path in paths)
        sizes = np.bincount(labelled['labels'])[: source.num_known]
        # References taken from the target's own photographs leave the target, so take a third.
        quotas = np.minimum(sizes // 3 if source.same_photographs else sizes, REFERENCES_PER_CLASS)
        rows = draw(labelled['labels'], enumerate(quotas), np.random.default_rng(0))
        known = labelled['embeddings'][rows], labelled['labels'][rows]
        task = Task(name, target['embeddings'], target['labels'], known)
        if source.same_photographs:
            task = task.select(np.setdiff1d(np.arange(len(task.classes)), rows))
        yield task


def draw(
    classes: np.ndarray, quotas: Iterable[tuple[int, int]], rng: np.random.Generator
) -> np.ndarray:
    """Return random rows: for each (class, quota), up to that many of the class."""
    picks = [rng.permutation(np.flatnonzero(classes == c))[:quota] for c, quota in quotas]
    return np.concatenate(picks)


def accuracy(classes: np.ndarray, clusters: np.ndarray) -> float:
    """Per cent of images that are right under one Hungarian match of clusters to classes."""
    return 100 * matched_share(contingency_matrix(classes, clusters))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table under a heading."""
    print(f'### {title}\n')
    for cells in [header, ['---'] * len(header), *rows]:
        print(f'| {" | ".join(cells)} |')
    print(flush=True)
