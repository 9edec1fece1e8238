"""Read an image, and measure a folder's deep images."""

import hashlib
import heapq
import os
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from PIL import Image

from focus_mm.errors import InputError
from focus_mm.utils.code_digests import digest_code
from focus_mm.utils.workers import map_ahead

from .appearance import as_viewed
from .boxed_formats import HEIF_LIBRARY
from .decoding import decode, may_be_deep
from .formats import IMAGE_SUFFIXES, JPEG_SUFFIXES, RAW_SUFFIXES, suffix_of
from .levels import Extent, Levels, levels_of, measure, to_8_bits
from .pixels import MAX_PIXELS, Samples

_HEADERS_READ, _IMAGES_MEASURED, _FIRST_LOOK = 256, 64, 8


class UnreadableImageError(InputError):
    """A file that does not decode as an image."""

    reason = ''
    """The cause, without the path."""


def read_image(
    path: str | Path, min_side: int | None = None, levels: Levels | None = None
) -> Image.Image:
    """Decode an image as a viewer shows it: upright, in 8-bit sRGB, and without metadata.

    Args:
        path: The file. Its content decides the format.
        min_side: Lets a large image come out at a fraction of its size, no smaller than this.
        levels: The scale of its folder, from :func:`measure_levels`. Without it, an image of more
            than 8 bits is scaled by its own values.

    Example:
        >>> from focus_mm.datasets.images import read_image
        >>> read_image('sketches/star_0.png').mode
        'RGB'
    """
    try:
        decoded = decode(Path(path), min_side)
        pixels = decoded.pixels
        image = to_8_bits(pixels, levels) if isinstance(pixels, Samples) else pixels
        return as_viewed(image, decoded.orientation, decoded.profile, min_side)
    # On a damaged file, the decoders raise errors of every class.
    except Exception as error:
        reason = _reason(error)
        failure = UnreadableImageError(f'Cannot read {path}: {reason}. Replace or remove it.')
        failure.reason = reason
        raise failure from error


def measure_levels(files: Iterable[str | Path]) -> Levels | None:
    """Find the scale that the deep images among ``files`` share, or None if there are none.

    It reads a bounded sample of each file type. The files' names choose it, so their order does
    not matter, and a few more files seldom change the result. Unreadable files are passed over.

    Example:
        >>> from focus_mm.datasets.images import measure_levels
        >>> measure_levels(['sketches/star_0.png']) is None
        True
    """
    by_suffix = defaultdict(list)
    for file in map(str, files):
        if (suffix := suffix_of(file)) not in JPEG_SUFFIXES and suffix not in RAW_SUFFIXES:
            by_suffix[suffix if suffix in IMAGE_SUFFIXES else ''].append(file)
    return levels_of(extent for group in by_suffix.values() for extent in _sample_extents(group))


@cache
def reader_version() -> str:
    """Digest the code and the libraries that decide the pixels, for the key of a cache."""
    from importlib.metadata import PackageNotFoundError, version

    digest = hashlib.sha256(digest_code(Path(__file__).parent.glob('*.py')).encode())
    for library in ('pillow', HEIF_LIBRARY, 'imagecodecs', 'tifffile', 'rawpy'):
        with suppress(PackageNotFoundError):
            digest.update(f'{library} {version(library)}'.encode())
    return digest.hexdigest()[:16]


def _sample_extents(files: list[str]) -> list[Extent]:
    deep = _probably_deep(heapq.nsmallest(_HEADERS_READ, files, key=_lot))
    # Some headers do not give the depth, so a few images show whether to decode more.
    extents = list(map_ahead(_extent, islice(deep, _FIRST_LOOK)))
    if any(extents):
        extents += map_ahead(_extent, islice(deep, _IMAGES_MEASURED - _FIRST_LOOK))
    return [extent for extent in extents if extent]


def _lot(file: str) -> tuple[int, str]:
    """Draw by the names of the file and its folder, which stay when the whole is moved."""
    name = '/'.join(file.rsplit(os.sep, 2)[-2:])
    return zlib.crc32(name.encode(errors='surrogatepass')), file


def _probably_deep(files: list[str]) -> Iterator[Path]:
    for file in map(Path, files):
        with suppress(Exception):
            if may_be_deep(file):
                yield file


def _extent(file: Path) -> Extent | None:
    with suppress(Exception):
        if isinstance(pixels := decode(file).pixels, Samples):
            return measure(pixels)
    return None


def _reason(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f'it has more than {MAX_PIXELS // 10**6} megapixels'
    reason = getattr(error, 'strerror', None) or str(error) or type(error).__name__
    return ' '.join(reason.split()).rstrip('.')
