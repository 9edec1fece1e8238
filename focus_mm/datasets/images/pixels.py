"""What every decoder returns, from an image of Pillow or from an array."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image, ImageFile

MAX_PIXELS = 256_000_000

# Pillow's one setting for this. Its default refuses the 200-megapixel photos of some phones.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass
class Samples:
    """Values of more than 8 bits, which need a scale before they are a picture."""

    values: np.ndarray
    """(H, W, 1) or (H, W, 3), as stored."""
    alpha: np.ndarray | None = None
    nodata: float | None = None
    """The value that the file declares to mean "not measured"."""
    zero_is_white: bool = False


@dataclass
class Decoded:
    """Pixels, and what the file says about showing them."""

    pixels: Image.Image | Samples
    orientation: object = None
    profile: bytes | None = None


def check_size(*sides: int) -> None:
    if math.prod(sides) > MAX_PIXELS:
        raise Image.DecompressionBombError


def load_image(image: ImageFile.ImageFile, min_side: int | None = None) -> Decoded:
    check_size(*image.size)
    if min_side:
        image.draft(None, (min_side, min_side))
    image.load()
    is_deep = image.mode.startswith(('I', 'F'))
    return described(from_array(np.asarray(image)) if is_deep else image, image)


def described(pixels: Image.Image | Samples, image: Image.Image) -> Decoded:
    decoded = Decoded(pixels, profile=image.info.get('icc_profile'))
    # Damaged metadata raises errors of every class, and is no reason to lose the picture.
    with suppress(Exception):
        # The method of the base class, since PNG's would decode the pixels again.
        decoded.orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    return decoded


def from_array(values: np.ndarray, has_alpha: bool | None = None) -> Image.Image | Samples:
    """Take (H, W) or (H, W, bands). Without ``has_alpha``, the last of 2 or 4 bands is alpha."""
    values = np.atleast_3d(values)
    if has_alpha is None:
        has_alpha = values.shape[2] in (2, 4)
    alpha, bands = (values[..., -1], values[..., :-1]) if has_alpha else (None, values)
    # Two channels are shown in magenta and green, as microscopists show them.
    bands = bands[..., [0, 1, 0]] if bands.shape[2] == 2 else bands[..., :3]
    if values.dtype != np.uint8:
        return Samples(np.abs(bands) if np.iscomplexobj(bands) else bands, alpha)
    image = Image.fromarray(bands[..., 0] if bands.shape[2] == 1 else bands)
    if alpha is not None:
        image.putalpha(Image.fromarray(alpha))
    return image
