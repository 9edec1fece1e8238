"""Compare a download with the benchmark before anything is written."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tqdm.contrib.concurrent import thread_map

from focus_mm.datasets.benchmarks import Benchmark
from focus_mm.datasets.images import UnreadableImageError, read_image
from focus_mm.errors import InputError, name_some

from .listing import Listing, SourceImage


def audit(
    listing: Listing, benchmark: Benchmark, domain: str
) -> tuple[list[SourceImage], list[str]]:
    """Return the usable images, and what they lack to be the benchmark's domain (empty if nothing).

    Raises:
        InputError: The download lists an image twice, or more images than the benchmark has.
    """
    _refuse_repeats(listing.images)
    present = [image for image in listing.images if image.path.is_file()]
    expected = benchmark.domains[domain] or len(present)
    if len(present) > expected:
        raise InputError(
            f'The download has {len(present):,} images, but {benchmark.name} has {expected:,}. '
            'Use a copy without added or augmented images.'
        )
    decodes = thread_map(_decodes, present, desc='Checking', unit='image', disable=None)
    usable = [image for image, is_sound in zip(present, decodes, strict=True) if is_sound]
    found_classes = {image.class_name for image in usable}
    empty_classes = [name for name in benchmark.classes if name not in found_classes]
    if len(usable) == expected and not empty_classes:
        return usable, []

    absences: dict[str, Sequence[str | Path]] = {
        'missing files': _paths_without(listing.images, present),
        'unreadable files': _paths_without(present, usable),
        'classes with no image': empty_classes if usable else [],
    }
    return usable, [
        f'{len(usable):,} of {expected:,} images are usable',
        *listing.gaps,
        *(f'{kind}: {name_some(items)}' for kind, items in absences.items() if items),
    ]


def _refuse_repeats(images: list[SourceImage]) -> None:
    paths = Counter(image.path for image in images)
    destinations = Counter(image.destination for image in images)
    for image in images:
        if paths[image.path] > 1 or destinations[image.destination] > 1:
            raise InputError(f'{image.path} is listed twice. Use an unedited copy of the dataset.')


def _decodes(image: SourceImage) -> bool:
    try:
        # A reduced decode still reads to the end of the file, so it finds a truncated one.
        return read_image(image.path, min_side=image.banner_height + 1).height > image.banner_height
    except UnreadableImageError:
        return False


def _paths_without(images: list[SourceImage], excluded: list[SourceImage]) -> list[Path]:
    return sorted({image.path for image in images} - {image.path for image in excluded})
