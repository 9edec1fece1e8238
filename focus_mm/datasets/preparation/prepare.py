"""List a download, check it, and write it as the real domain."""

from dataclasses import dataclass
from pathlib import Path

from focus_mm.datasets.benchmarks import Benchmark
from focus_mm.errors import InputError

from .aircraft import list_aircraft
from .audit import audit
from .cars import list_cars
from .cub import list_cub
from .writer import write_domain

READERS = {'cub': list_cub, 'stanford_cars': list_cars, 'fgvc_aircraft': list_aircraft}


@dataclass(frozen=True)
class Prepared:
    """What the real domain holds after :func:`prepare_dataset`."""

    folder: Path
    num_images: int
    num_classes: int
    num_written: int
    """The other images were there from an earlier run."""
    shortfalls: list[str]
    """What the download lacks. Empty if it is the whole benchmark."""


def prepare_dataset(
    benchmark: Benchmark, download: Path, data_root: Path, allow_partial: bool = False
) -> Prepared:
    """Write every image of a download, train and test together, to ``data_root/real``.

    Args:
        benchmark: CUB, Stanford Cars or FGVC-Aircraft.
        download: The unpacked dataset, or a folder above it. It is only read.
        data_root: Receives ``real/<class>/<image>``.
        allow_partial: Write what is usable of an incomplete download.

    Raises:
        InputError: The download is unrecognised or incomplete, or the output holds other data.
    """
    if benchmark.name not in READERS:
        raise InputError(f'{benchmark.name} cannot be prepared. Choose: {", ".join(READERS)}.')
    domain = data_root / 'real'
    _check_folders(download, domain)

    images, shortfalls = audit(READERS[benchmark.name](download, benchmark), benchmark)
    if shortfalls and not (allow_partial and images):
        alternative = ', or pass --allow-partial to go on without it' if images else ''
        raise InputError(
            f'{download} is incomplete: {"; ".join(shortfalls)}. Add what is missing{alternative}.'
        )
    num_written = write_domain(images, domain)
    num_classes = len({image.class_name for image in images})
    return Prepared(domain, len(images), num_classes, num_written, shortfalls)


def _check_folders(download: Path, domain: Path) -> None:
    if not download.is_dir():
        raise InputError(f'{download} is not a folder. Unpack the download and name its folder.')
    source, target = download.resolve(), domain.resolve()
    if target.is_relative_to(source) or source.is_relative_to(target):
        raise InputError(
            f'The output {domain} overlaps the download {download}, which is never changed. '
            'Choose an --out outside it.'
        )
