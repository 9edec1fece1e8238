"""Find image files and decode them. Every command reads images through here."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from focus_mm.errors import InputError

# HEIC is listed so that such photos are reported, not passed over, when Pillow lacks a plugin.
IMAGE_SUFFIXES = frozenset(
    f'.{suffix}'
    for suffix in (
        *('jpg', 'jpeg', 'jpe', 'jfif', 'png', 'bmp', 'gif', 'tif', 'tiff', 'webp'),
        *('avif', 'heic', 'heif', 'jp2', 'ppm', 'pgm', 'pbm'),
    )
)
OUTPUT_MARKER = '.focus-mm-output'
"""A folder that holds this file was written by us, and is not searched for images."""


class UnreadableImageError(InputError):
    """A file that does not decode as an image."""

    reason = ''
    """The cause, without the path."""


def is_litter(name: str) -> bool:
    """Tell hidden files and what operating systems leave behind from the user's own."""
    return name.startswith('.') or name in {'__MACOSX', '@eaDir', '$RECYCLE.BIN'}


def find_images(folder: Path) -> list[Path]:
    """List the images at any depth below ``folder``, sorted. Links are followed, loops are not."""
    images = []

    def walk(parent: Path, ancestors: frozenset[Path]) -> None:
        if (real := parent.resolve()) in ancestors:
            return
        for path in parent.iterdir():
            if is_litter(path.name):
                continue
            if path.is_dir():
                if not (path / OUTPUT_MARKER).exists():
                    walk(path, ancestors | {real})
            elif path.suffix.lower() in IMAGE_SUFFIXES:
                images.append(path)

    walk(folder, frozenset())
    return sorted(images)


def read_image(path: str | Path, min_side: int | None = None) -> Image.Image:
    """Decode an image as a viewer shows it: upright, 8-bit RGB, white where transparent.

    Args:
        path: The file. Its content decides the format.
        min_side: Lets a large JPEG decode at a fraction of its size, no smaller than this.
    """
    try:
        with Image.open(path) as file:
            if min_side:
                file.draft(None, (min_side, min_side))
            return _to_rgb(ImageOps.exif_transpose(file))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        reason = getattr(error, 'strerror', None) or str(error)
        if isinstance(error, UnidentifiedImageError):
            reason = 'empty, or in no format that Pillow reads'
        failure = UnreadableImageError(f'Cannot read {path}: {reason}. Replace or remove it.')
        failure.reason = reason
        raise failure from error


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
