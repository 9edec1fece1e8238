"""Decode HEIC and JPEG XL, whose files are a row of boxes."""

import importlib
import struct
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from io import SEEK_END, BytesIO
from typing import BinaryIO

from .common_formats import decode_jpeg
from .pixels import Decoded, check_size, from_array, load_image

# pillow-heif can decode a photo's thumbnail, which is far quicker. We do not require it, because
# its wheels hold a GPL encoder. pi-heif is the same code without the encoder.
HEIF_LIBRARY = 'pillow_heif' if find_spec('pillow_heif') else 'pi_heif'
_CODE_BOXES = b'jxlc', b'jxlp'
_JPEG_XL_ASPECTS = 0, 1, 12 / 10, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2


def decode_heif(file: BinaryIO, min_side: int | None) -> Decoded:
    size = file.seek(0, SEEK_END)
    # A thumbnail may be whole in a file that is not.
    if any(kind == b'mdat' and end > size for kind, _, end in _boxes(file)):
        raise ValueError('image file is truncated')
    file.seek(0)
    return load_image(importlib.import_module(HEIF_LIBRARY).HeifImageFile(file), min_side)


def _boxes(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Yield the type of each outermost box, and where its content starts and ends."""
    size, position = file.seek(0, SEEK_END), 0
    while position + 16 <= size:
        file.seek(position)
        length, kind, long_length = struct.unpack('>I4sQ', file.read(16))
        start = position + (16 if length == 1 else 8)
        position += long_length if length == 1 else length or size - position
        if position < start:
            return
        yield kind, start, position


def decode_jpeg_xl(file: BinaryIO, min_side: int | None) -> Decoded:
    import imagecodecs

    content = file.read()
    boxes = [] if content.startswith(b'\xff\x0a') else list(_boxes(file))
    # A partial box begins with its number.
    starts = (start + 4 * (kind == b'jxlp') for kind, start, _ in boxes if kind in _CODE_BOXES)
    start = next(starts, 0)
    check_size(*_jpeg_xl_size(content[start + 2 : start + 12]))
    if any(kind == b'jbrd' for kind, _, _ in boxes):
        # It is a repacked JPEG, which has its profile and can be decoded at a smaller size.
        with suppress(RuntimeError):
            return decode_jpeg(
                BytesIO(imagecodecs.jpegxl_decode_jpeg(content, numthreads=1)), min_side
            )
    return Decoded(from_array(imagecodecs.jpegxl_decode(content, index=0)))


def _jpeg_xl_size(header: bytes) -> tuple[int, int]:
    """Read the size that follows the signature, which imagecodecs gives only after decoding."""
    bits = int.from_bytes(header, 'little')

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height = side()
    return int(height * _JPEG_XL_ASPECTS[take(3)]) or side(), height
