"""List a download, check it, and write its domains."""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from focus_mm.datasets import hierarchy
from focus_mm.datasets.benchmarks import Benchmark
from focus_mm.datasets.generated import MANIFEST
from focus_mm.errors import InputError, check_choice
from focus_mm.utils.files import atomic_path, check_writable

from .aircraft import list_aircraft
from .audit import audit
from .cars import list_cars
from .cub import list_cub
from .image_lists import LIST_FILES, list_domains
from .listing import Listing
from .writer import pending_images, write_domain

READERS = {'cub': list_cub, 'stanford_cars': list_cars, 'fgvc_aircraft': list_aircraft}
"""Of the datasets whose download is the real domain alone."""


@dataclass(frozen=True)
class Prepared:
    """What the data root holds after :func:`prepare_dataset`."""

    folder: Path
    """The domain that was written, or the data root if there are several."""
    num_images: int
    num_classes: int
    num_written: int
    """The other images were there from an earlier run."""
    shortfalls: list[str]
    """What the download lacks. Empty if it is the whole benchmark."""


def prepare_dataset(
    benchmark: Benchmark,
    download: Path,
    data_root: Path,
    allow_partial: bool = False,
    lists: Path | None = None,
) -> Prepared:
    """Write every image of a download, train and test together, to ``data_root``.

    Args:
        benchmark: One of ``READERS`` or ``LIST_FILES``.
        download: The unpacked dataset, or a folder above it. It is only read.
        data_root: Receives ``<domain>/<class>/<image>``, and any hierarchy of the download.
        allow_partial: Write what is usable of an incomplete download.
        lists: Where the list files are, if not in the download.

    Raises:
        InputError: The download is unrecognised or incomplete, or the output holds other data.
    """
    if benchmark.name not in (choices := [*READERS, *LIST_FILES]):
        raise InputError(f'{benchmark.name} cannot be prepared. Choose: {", ".join(choices)}.')
    for domain in LIST_FILES.get(benchmark.name, ['real']):
        _check_folders(download, data_root / domain)

    listings = _list(benchmark, download, lists)
    usable, shortfalls = {}, []
    for domain, listing in listings.items():
        images, lacking = audit(listing, benchmark, domain)
        shortfalls += [f'{domain}: {each}' if len(listings) > 1 else each for each in lacking]
        if images:
            usable[data_root / domain] = images
    if shortfalls and not (allow_partial and usable):
        alternative = ', or pass --allow-partial to go on without it' if usable else ''
        raise InputError(
            f'{download} is incomplete: {"; ".join(shortfalls)}. Add what is missing{alternative}.'
        )
    # Every domain is checked before any is written.
    pending = {folder: pending_images(images, folder) for folder, images in usable.items()}
    for folder, images in pending.items():
        write_domain(images, folder)
    num_written = sum(map(len, pending.values()))
    for listing in listings.values():
        _write_hierarchy(listing.lineages, data_root / hierarchy.FILE_NAME)
    class_names = [image.class_name for images in usable.values() for image in images]
    folder = next(iter(usable)) if len(usable) == 1 else data_root
    return Prepared(folder, len(class_names), len(set(class_names)), num_written, shortfalls)


def _list(benchmark: Benchmark, download: Path, lists: Path | None) -> dict[str, Listing]:
    if lists:
        check_choice('dataset for --lists', benchmark.name, LIST_FILES)
    if benchmark.name in LIST_FILES:
        return list_domains(download, lists or download, benchmark)
    return {'real': READERS[benchmark.name](download, benchmark)}


def _write_hierarchy(lineages: Sequence[Sequence[str]], file: Path) -> None:
    """A file that is there may be the user's own, and stays."""
    if lineages and not os.path.lexists(file):
        with atomic_path(file) as draft, draft.open('w', encoding='utf-8', newline='') as stream:
            csv.writer(stream).writerows(lineages)


def _check_folders(download: Path, domain: Path) -> None:
    if not download.is_dir():
        raise InputError(f'{download} is not a folder. Unpack the download and name its folder.')
    source, target = download.resolve(), domain.resolve()
    if target.is_relative_to(source) or source.is_relative_to(target):
        raise InputError(
            f'The output {domain} overlaps the download {download}, which is never changed. '
            'Choose an --out outside it.'
        )
    if (domain / MANIFEST).exists():
        raise InputError(f'{domain} is a generated domain. Move it away, or choose another --out.')
    check_writable(domain)
