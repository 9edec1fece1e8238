"""Decode JPEG, PNG, PNM and JPEG 2000, also where Pillow alone would refuse or truncate them."""

from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL import Image

from .pixels import Decoded, Samples, check_size, described, from_array, load_image
from .repairs import jpeg_endings, without_metadata


def _despite_metadata(file: BinaryIO, load: Callable[[BinaryIO], Decoded]) -> Decoded:
    """Call ``load``, and if it fails, call it on the file with less and less of its metadata."""
    try:
        return load(file)
    except Image.DecompressionBombError:
        raise
    except Exception:
        file.seek(0)
        for content in without_metadata(file.read()):
            with suppress(Exception):
                return load(BytesIO(content))
        raise


def decode_jpeg(file: BinaryIO, min_side: int | None) -> Decoded:
    def load(stream: BinaryIO) -> Decoded:
        image = Image.open(stream, formats=['JPEG'])
        try:
            return load_image(image, min_side)
        except OSError:
            # If the picture is whole and only its end marker is lost, what follows cannot matter.
            stream.seek(0)
            content = stream.read()
            endings = jpeg_endings(is_progressive='progressive' in image.info)
            with suppress(OSError):
                if len({Image.open(BytesIO(content + end)).tobytes() for end in endings}) == 1:
                    return load_image(Image.open(BytesIO(content + endings[0])), min_side)
            raise

    return _despite_metadata(file, load)


def decode_png(file: BinaryIO, min_side: int | None) -> Decoded:
    def load(stream: BinaryIO) -> Decoded:
        depth = stream.read(25)[24:]
        image = Image.open(stream, formats=['PNG'])
        if depth != bytes([16]):
            return load_image(image)
        # Pillow keeps only the high byte of a colour.
        import imagecodecs

        check_size(*image.size)
        stream.seek(0)
        return described(from_array(imagecodecs.png_decode(stream.read())), image)

    return _despite_metadata(file, load)


def decode_pnm(file: BinaryIO, min_side: int | None) -> Decoded:
    image = Image.open(file, formats=['PPM'])
    codec, _, offset, arguments = image.tile[0]
    if codec == 'ppm' and image.mode == 'RGB' and arguments == ('RGB', 65535):
        # Pillow keeps only the high byte of a colour.
        check_size(*image.size)
        file.seek(offset)
        values = np.frombuffer(file.read(), '>u2', 3 * image.width * image.height)
        return Decoded(Samples(values.reshape(image.height, image.width, 3)))
    return load_image(image)


def decode_jpeg_2000(file: BinaryIO, min_side: int | None) -> Decoded:
    import imagecodecs

    image = Image.open(file, formats=['JPEG2000'])
    if image.mode not in ('RGB', 'RGBA', 'I;16'):
        return load_image(image)
    check_size(*image.size)
    file.seek(0)
    return described(from_array(imagecodecs.jpeg2k_decode(file.read(), planar=False)), image)
