"""Read a file as encoders see it: whole, and squashed to their sizes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from .levels import Levels
from .reading import UnreadableImageError, read_image

type Shape = tuple[tuple[int, int], str]
"""A width and a height, and the name of one of Pillow's filters."""


def read_views(
    shapes: Sequence[Shape], levels: Levels | None, file: Path
) -> dict[Shape, np.ndarray] | str:
    """Return the image squashed to each shape, or why it cannot be read."""
    try:
        images = {size: read_image(file, max(size), levels) for size in dict(shapes)}
    except UnreadableImageError as error:
        return error.reason
    return {
        (size, kind): np.asarray(images[size].resize(size, Image.Resampling[kind.upper()]))
        for size, kind in set(shapes)
    }
