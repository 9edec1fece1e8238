"""Class lists, domains and known/novel splits of the six benchmarks."""

import json
from dataclasses import dataclass
from importlib import resources

from focus_mm.errors import InputError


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

    def known_indices(self, class_split: str) -> list[int]:
        if class_split == 'first':
            return list(range(self.num_known))
        if class_split not in self.splits:
            choices = ', '.join(['first', *self.splits])
            raise InputError(f'{self.name} has no class split {class_split!r}. Choose: {choices}.')
        return self.splits[class_split]


def load_benchmark(name: str) -> Benchmark:
    table = json.loads(resources.files(__package__).joinpath('benchmarks.json').read_bytes())
    if name not in table:
        raise InputError(f'Unknown benchmark {name!r}. Choose from: {", ".join(table)}.')
    return Benchmark(name=name, **table[name])
