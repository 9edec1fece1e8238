"""Decode camera RAW with LibRaw."""

import math
from contextlib import suppress
from io import BytesIO
from typing import BinaryIO

from PIL import Image

from .formats import why_no_raw
from .pixels import Decoded, check_size, from_array, load_image


def decode_raw(file: BinaryIO, min_side: int | None) -> Decoded:
    if reason := why_no_raw():
        raise ValueError(reason)
    import rawpy

    try:
        with rawpy.imread(file) as raw:
            sides = raw.sizes.width, raw.sizes.height
            check_size(*sides)
            # The camera's own JPEG is what viewers show, and it is many times as quick to read.
            with suppress(rawpy.LibRawError, OSError):
                if (thumbnail := raw.extract_thumb()).format == rawpy.ThumbFormat.JPEG:
                    preview = Image.open(BytesIO(bytes(thumbnail.data)), formats=['JPEG'])
                    if min(preview.size) >= min(min_side or math.inf, 0.9 * min(sides)):
                        decoded = load_image(preview, min_side)
                        decoded.orientation = {3: 3, 5: 8, 6: 6}.get(raw.sizes.flip)
                        return decoded
            half_size = 2 * (min_side or math.inf) <= min(sides)
            return Decoded(from_array(raw.postprocess(use_camera_wb=True, half_size=half_size)))
    except rawpy.LibRawError:
        raise ValueError('it is damaged, or from a camera that LibRaw does not know') from None
