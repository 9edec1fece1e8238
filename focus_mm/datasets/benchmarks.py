"""Class lists, domains, known/novel splits and hierarchies of the benchmarks."""

import json
from dataclasses import dataclass, field
from importlib import resources

from focus_mm.errors import check_choice


@dataclass(frozen=True)
class Benchmark:
    """What a complete copy of a benchmark holds."""

    name: str
    domains: dict[str, int | None]
    """Each domain with its number of images, where that is known."""
    num_classes: int
    num_known: int
    classes: list[str]
    """In the dataset's official order. Empty where the names come from the folders."""
    splits: dict[str, list[int]]
    """Indices of the known classes, for splits other than ``first``."""
    hierarchy: dict[str, list[int | str]] = field(default_factory=dict)
    """For each coarser level, the ancestor of every class. The numbers are PAN's and FSDG's."""

    def known_indices(self, class_split: str) -> list[int]:
        splits = {'first': list(range(self.num_known)), **self.splits}
        return splits[check_choice(f'{self.name} class_split', class_split, splits)]


def load_benchmark(name: str) -> Benchmark:
    table = json.loads(resources.files(__package__).joinpath('benchmarks.json').read_bytes())
    entry = table[check_choice('benchmark', name, table)]
    return Benchmark(name=name, **table.get(entry.pop('classes_of', None), {}) | entry)
