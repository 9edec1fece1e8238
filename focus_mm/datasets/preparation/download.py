"""Find the parts of a download, however it was unpacked, and read its text files."""

from collections.abc import Callable, Iterator
from pathlib import Path

from focus_mm.datasets.folders import is_litter
from focus_mm.utils.errors import InputError

# Enough for the parent of a mirror that doubles its folders: parent/mirror/name/name/data/file.
MAX_DEPTH = 5


def find_all(
    download: Path, pattern: str, accept: Callable[[Path], bool] = Path.exists
) -> list[Path]:
    """Return the accepted matches of a glob pattern at the shallowest depth that has any."""
    for depth in range(MAX_DEPTH):
        matches = [
            path
            for path in download.glob('*/' * depth + pattern)
            if accept(path) and not any(map(is_litter, path.relative_to(download).parts))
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


def numbered_lines(file: Path) -> Iterator[tuple[str, str]]:
    """Yield ``(place, text)`` for each line that is not blank. The place is for errors."""
    lines = file.read_text(encoding='utf-8-sig', errors='replace').splitlines()
    for number, line in enumerate(lines, start=1):
        if line.strip():
            yield f'{file}, line {number}', line.strip()


def read_pairs(file: Path) -> Iterator[tuple[str, str, str]]:
    """Yield ``(place, image id, value)`` from a file of ``<image id> <value>`` lines."""
    for place, line in numbered_lines(file):
        fields = line.split(maxsplit=1)
        if len(fields) != 2:
            raise InputError(
                f'{place}: expected an image id and a value, found {line[:60]!r}. '
                'Use the original annotation file.'
            )
        yield place, fields[0], fields[1]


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
