"""Classical stand-ins for the paper's SDXL domains, quick enough for a laptop."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageFilter


def pencil_sketch(image: Image.Image) -> Image.Image:
    """Divide the grey image by its blur: flat areas go white and edges stay dark."""
    grey = image.convert('L')
    blurred = grey.filter(ImageFilter.GaussianBlur(0.02 * min(image.size)))
    ratio = (np.asarray(grey) + 1.0) / (np.asarray(blurred) + 1.0)
    return Image.fromarray((255 * ratio.clip(max=1)).round().astype(np.uint8))


def oil_painting(image: Image.Image) -> Image.Image:
    """Reduce the palette, then give each pixel the commonest colour under the brush."""
    brush = 2 * max(1, round(0.008 * min(image.size))) + 1
    strokes = image.quantize(32, Image.Quantize.FASTOCTREE).filter(ImageFilter.ModeFilter(brush))
    return strokes.convert('RGB').filter(ImageFilter.SMOOTH)


FILTERS: dict[str, Callable[[Image.Image], Image.Image]] = {
    'painting': oil_painting,
    'sketch': pencil_sketch,
}
