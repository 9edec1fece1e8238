"""Decide which classes are known and which images are held out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from focus_mm.errors import InputError
from focus_mm.utils.seeds import SEED_LIMIT, stable_seed

from .benchmarks import Benchmark
from .class_names import class_name, name_key
from .images.formats import without_suffixes


@dataclass(frozen=True)
class ClassSplit:
    """Class names. A label is an index into ``known + novel``."""

    known: list[str]
    novel: list[str]


def split_classes(
    source: Mapping[str, Path],
    targets: Mapping[str, Path],
    benchmark: Benchmark | None,
    class_split: str,
    classes: int | Sequence[str] | None,
    num_known: int | None,
    key: Callable[[str], str] = name_key,
) -> ClassSplit:
    """Choose the classes and divide them into known and novel.

    Args:
        source: The class folders of the source domain, by name key.
        targets: The class folders of all target domains together.
        benchmark: Gives the order of the classes and says which are known.
        class_split: Which of the benchmark's splits to use.
        classes: The names to use, or how many of the first; by default, all that are on disk.
        num_known: Makes the first so many known, whatever the benchmark says.
        key: Gives the keys of ``source`` and ``targets``.
    """
    folders = {**source, **{name: path for name, path in targets.items() if name not in source}}
    ordered = [class_name(folder.name) for folder in folders.values()]
    if benchmark:
        ordered = benchmark.classes or sorted(ordered)
    if classes is None or isinstance(classes, int):
        strangers = folders.keys() - set(map(key, ordered))
        if benchmark and strangers:
            raise InputError(
                f'{folders[min(strangers)]} is not a class of {benchmark.name}. Rename it, or, '
                'for your own data, set train_dataloader.dataset.benchmark=None.'
            )
        chosen = [name for name in ordered[:classes] if key(name) in folders]
    else:
        chosen = list({key(str(name)): str(name) for name in classes}.values())

    if num_known is None:
        known = [name for name in chosen if key(name) in source]
        if benchmark:
            indices = set(benchmark.known_indices(class_split))
            keys = {key(name) for index, name in enumerate(ordered) if index in indices}
            known = [name for name in known if key(name) in keys]
    elif 0 <= num_known <= len(chosen):
        known = chosen[:num_known]
    else:
        raise InputError(f'num_known is {num_known}, but {len(chosen)} classes were found.')
    return ClassSplit(known, [name for name in chosen if name not in known])


def original_id(name: str, within_class: Path, key: Callable[[str], str] = name_key) -> str:
    """Name an image of a class so that its restyled copies, in any format, get the same name."""
    return f'{key(name)}/{without_suffixes(within_class).as_posix()}'


def is_held_out(original: str, share: float) -> bool:
    """Decide by name alone, so that every domain and every run agrees."""
    return stable_seed('holdout', original) < share * SEED_LIMIT
