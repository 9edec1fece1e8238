"""Decode images. Every command reads them through here."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from focus_mm.utils.errors import InputError

# HEIC is listed so that such photos are reported, not passed over, when Pillow lacks a plugin.
IMAGE_SUFFIXES = frozenset(
    f'.{suffix}'
    for suffix in (
        *('jpg', 'jpeg', 'jpe', 'jfif', 'png', 'bmp', 'gif', 'tif', 'tiff', 'webp'),
        *('avif', 'heic', 'heif', 'jp2', 'j2k', 'jpx', 'pnm', 'ppm', 'pgm', 'pbm'),
    )
)
MAX_PIXELS = 256_000_000
_HEIC_BRANDS = b'ftypheic', b'ftypheix', b'ftyphevc', b'ftypmif1', b'ftypmsf1'

# Pillow's one setting for this. Its default refuses the 200-megapixel photos of some phones.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class UnreadableImageError(InputError):
    """A file that does not decode as an image."""

    reason = ''
    """The cause, without the path."""


def has_image_header(path: str) -> bool:
    try:
        with Image.open(path, formats=_formats()):
            return True
    except UnidentifiedImageError:
        return _is_heic(path)
    except (OSError, Image.DecompressionBombError):
        # It is listed, and reading it then gives the cause.
        return True


def read_image(path: str | Path, min_side: int | None = None) -> Image.Image:
    """Decode an image as a viewer shows it: upright, 8-bit RGB, white where transparent.

    Args:
        path: The file. Its content decides the format.
        min_side: Lets a large JPEG decode at a fraction of its size, no smaller than this.
    """
    try:
        # Given a name, Pillow maps a plain TIFF into memory, which scrambles a rotated one.
        with Path(path).open('rb') as file, Image.open(file, formats=_formats()) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if min_side:
                image.draft(None, (min_side, min_side))
            ImageOps.exif_transpose(image, in_place=True)
            return _to_rgb(image)
    # On a damaged file, the decoders raise errors of every class.
    except Exception as error:
        reason = _reason(error, path)
        failure = UnreadableImageError(f'Cannot read {path}: {reason}. Replace or remove it.')
        failure.reason = reason
        raise failure from error


def _formats() -> list[str]:
    """Name the decoders of our extensions. Pillow has others, one of which runs Ghostscript."""
    extensions = Image.registered_extensions()
    return sorted({extensions[suffix] for suffix in IMAGE_SUFFIXES & extensions.keys()})


def _reason(error: Exception, path: str | Path) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f'it has more than {MAX_PIXELS // 10**6} megapixels'
    if not isinstance(error, UnidentifiedImageError):
        return getattr(error, 'strerror', None) or str(error) or type(error).__name__
    if _is_heic(path):
        return 'it is HEIC, which Pillow cannot decode; export it as JPEG'
    return 'empty, or in no format that Pillow reads'


def _is_heic(path: str | Path) -> bool:
    with Path(path).open('rb') as file:
        return file.read(12)[4:] in _HEIC_BRANDS


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(('I', 'F')):
        # Pillow clips at 255 and does not scale: 16 bits would come out white, and floats black.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        top = values.max()
        white = 65535 if ';16' in image.mode or top > 255 else 255 if top > 1 else 1
        image = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        page = Image.new('RGBA', image.size, 'white')
        image = Image.alpha_composite(page, image.convert('RGBA'))
    return image.convert('RGB')
