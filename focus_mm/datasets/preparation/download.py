"""Find the parts of a download, however it was unpacked, and read its text files."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from focus_mm.datasets.folders import is_litter, is_our_output
from focus_mm.datasets.generated import MANIFEST
from focus_mm.errors import InputError
from focus_mm.utils.spreadsheets import read_text

# Enough for the parent of a mirror that doubles its folders: parent/mirror/name/name/data/file.
MAX_DEPTH = 5


def is_downloaded(path: Path, download: Path) -> bool:
    """Tell the download's own files from litter, and from our exports and generated domains."""
    within = path.relative_to(download)
    folders = [download / folder for folder in within.parents[:-1]]
    return not any(map(is_litter, within.parts)) and not any(
        is_our_output(folder) or os.path.lexists(folder / MANIFEST) for folder in folders
    )


def find_all(
    download: Path, pattern: str, accept: Callable[[Path], bool] = Path.exists
) -> list[Path]:
    """Return the accepted matches of a glob pattern at the shallowest depth that has any."""
    for depth in range(MAX_DEPTH):
        matches = [
            path
            for path in download.glob('*/' * depth + pattern)
            if accept(path) and is_downloaded(path, download)
        ]
        if matches:
            return sorted(matches)
    return []


def find(download: Path, *patterns: str) -> Path | None:
    """Return the match of the first pattern that has one. Two copies are an error."""
    for pattern in patterns:
        if matches := find_all(download, pattern):
            if matches[0].parent != matches[-1].parent:
                raise two_copies(matches[0], matches[-1])
            return matches[0]
    return None


def undoubled(folder: Path) -> Path:
    """Step into ``name/name``, which unpacking an archive into its own name leaves."""
    inner = folder / folder.name
    return inner if inner.is_dir() else folder


def read_pairs(file: Path) -> Iterator[tuple[str, str, str]]:
    """Yield ``(place, image id, value)`` from a file of ``<image id> <value>`` lines.

    The place is for errors.
    """
    for number, line in enumerate(read_text(file).splitlines(), start=1):
        place, fields = f'{file}, line {number}', line.strip().split(maxsplit=1)
        if len(fields) == 2:
            yield place, fields[0], fields[1]
        elif fields:
            raise InputError(
                f'{place}: expected an image id and a value, found {fields[0][:60]!r}. '
                'Use the original annotation file.'
            )


def two_copies(first: Path, second: Path) -> InputError:
    return InputError(f'Found both {first} and {second}. Name the folder of the copy to use.')


def not_found(download: Path, expected: str) -> InputError:
    """Explain why ``download`` is not recognised."""
    if parquet := find_all(download, '*.parquet'):
        return InputError(
            f'{parquet[0]} is a Parquet copy, which is not supported. Download a copy with '
            f'{expected}.'
        )
    for path in sorted(download.iterdir()):
        if path.name.endswith(('.zip', '.tar', '.tgz', '.tar.gz')):
            return InputError(f'{download} does not hold {expected}. Unpack {path.name} first.')
    return InputError(f'{download} does not hold {expected}. Name the folder of the download.')
