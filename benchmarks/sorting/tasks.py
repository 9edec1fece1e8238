"""The development tasks: which images are sorted, which are labelled, and how a result is scored.

DATA holds `<dataset>/<domain>/<class>/<image>`. The classes of the images to sort are used only to
draw the samples and to score.
"""

import argparse
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from focus_mm.cli import main as focus_mm
from focus_mm.datasets.class_names import class_folders
from focus_mm.datasets.folders import find_images

# Each set's folder, and how many images of a class a task takes.
EIGHT = {
    'Cars-40': ('cars40/real', 25),
    'PACS sketch': ('pacs/sketch', 80),
    'PACS cartoon': ('pacs/cartoon', 60),
    'EuroSAT': ('eurosat/real', 60),
    'Steel defects': ('steel_defects/real', 60),
    'Blood cells': ('blood_cells/real', 75),
    'Flowers-50': ('flowers50/real', 15),
    'Groceries': ('groceries/real', 15),
}
SETS = EIGHT | {
    'CUB-30': ('cub30/real', 30),
    'PACS photo': ('pacs/photo', 60),
    'PACS painting': ('pacs/art_painting', 60),
    'Cars-40 sketch': ('cars40/sketch', 25),
    'Catalogue': ('groceries/catalogue', 1),
}
PACS = 'PACS photo', 'PACS painting', 'PACS cartoon', 'PACS sketch'


@dataclass(frozen=True)
class Task:
    """Files with their true classes. `listed` are the classes that are given by name."""

    name: str
    truth: dict[Path, str]
    labelled: dict[Path, str] = field(default_factory=dict)
    listed: list[str] = field(default_factory=list)

    @property
    def classes(self) -> np.ndarray:
        return np.array(list(self.truth.values()))

    @property
    def is_known(self) -> np.ndarray:
        return np.isin(self.classes, [*self.labelled.values(), *self.listed])

    def some(self, count: int, seed: int = 0) -> Task:
        files = list(self.truth)
        rows = np.sort(np.random.default_rng(seed).permutation(len(files))[:count])
        return replace(self, truth={files[row]: self.truth[files[row]] for row in rows})

    def only(self, classes: Sequence[str]) -> Task:
        return replace(self, truth={f: name for f, name in self.truth.items() if name in classes})

    def long_tailed(self, seed: int = 0) -> Task:
        """Thin the classes out, the rarest to a twentieth."""
        random, truth = np.random.default_rng(seed), {}
        for name in np.unique(self.classes):
            own = self.only([name])
            truth |= own.some(max(2, int(len(own.truth) * 0.05 ** random.random())), seed).truth
        return replace(self, truth=truth)


class Sets:
    """The image sets. Cars-40 and its filter sketches are made in `work`."""

    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data.resolve(), work.resolve()
        if not (self.work / 'cars40/sketch').exists():
            for folder in class_folders(data / 'stanford_cars/real').values():
                if len(find_images(folder)) > 4:
                    shutil.copytree(folder, work / 'cars40/real' / folder.name, dirs_exist_ok=True)
            options = '--backend', 'filter', '--domains', 'sketch'
            focus_mm(['generate-domains', str(work / 'cars40'), *options])

    def files(self, name: str) -> dict[str, list[Path]]:
        folder = (self.work if name.startswith('Cars') else self.data) / SETS[name][0]
        return {label: find_images(each) for label, each in class_folders(folder).items()}

    def whole(self, name: str) -> Task:
        return Task(name, {file: label for label, own in self.files(name).items() for file in own})

    def task(self, name: str, known: float = 0, shots: int | None = None, seed: int = 0) -> Task:
        """Sample a set. Of the `known` share of its classes, a third or `shots` are labelled.

        With seed 0 the known classes are the first in order, and otherwise they are drawn.
        """
        random, files = np.random.default_rng(seed), self.files(name)
        order = random.permutation(list(files)).tolist() if seed else list(files)
        truth, labelled = {}, {}
        for place, label in enumerate(order):
            own = [
                files[label][row] for row in random.permutation(len(files[label]))[: SETS[name][1]]
            ]
            examples = own[::3][:shots] if place < max(int(known * len(order)), known > 0) else []
            labelled |= dict.fromkeys(examples, label)
            truth |= dict.fromkeys([file for file in own if file not in examples], label)
        return Task(name, truth, labelled)

    def across(
        self, source: str, target: str, known: Sequence[str], shots: int = 50, whole: bool = True
    ) -> Task:
        """Label images of one domain and sort another, which shares no original with them."""
        random, examples, labelled = np.random.default_rng(0), self.files(source), {}
        step = 3 if source.startswith('Cars') else 1
        for label in known:
            own = examples[label][::step]
            labelled |= {own[row]: label for row in random.permutation(len(own))[:shots]}
        used = {(file.parent.name, file.stem) for file in labelled if step > 1}
        truth = {}
        for label, files in self.files(target).items():
            own = [file for file in files if (file.parent.name, file.stem) not in used]
            rows = random.permutation(len(own))[: None if whole else SETS[target][1]]
            truth |= {own[row]: label for row in rows}
        return Task(f'{source} to {target}', truth, labelled)


def parse_arguments(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, Sets]:
    parser.add_argument('data', type=Path, help='holds <dataset>/<domain>/<class>/<image>')
    parser.add_argument('work', type=Path, help='a folder for what the benchmark makes')
    args = parser.parse_args()
    return args, Sets(args.data, args.work)


def is_matched(classes: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Tell which images are right under the best one-to-one match of clusters with classes."""
    rows, columns = linear_sum_assignment(contingency_matrix(classes, clusters), maximize=True)
    partner = dict(zip(np.unique(clusters)[columns], np.unique(classes)[rows], strict=True))
    return np.array([partner.get(each) == own for each, own in zip(clusters, classes, strict=True)])


def is_right(task: Task, clusters: np.ndarray, names: np.ndarray) -> np.ndarray:
    """A named image must have its class's name. A novel one must be in its class's cluster."""
    return np.where(names == '', is_matched(task.classes, clusters), names == task.classes)
