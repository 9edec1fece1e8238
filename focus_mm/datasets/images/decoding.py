"""Turn a file into pixels, with the library that suits its format."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from PIL import Image, UnidentifiedImageError

from .boxed_formats import decode_heif, decode_jpeg_xl
from .common_formats import decode_jpeg, decode_jpeg_2000, decode_png, decode_pnm
from .formats import HEAD_SIZE, RAW_SUFFIXES, UNREAD_FORMATS, sniff, why_unread
from .pixels import Decoded, load_image
from .raw import decode_raw
from .tiff import decode_tiff, is_deep_tiff

_DECODERS: dict[str, Callable[[BinaryIO, int | None], Decoded]] = {
    'JPEG': decode_jpeg,
    'PNG': decode_png,
    'PPM': decode_pnm,
    'JPEG2000': decode_jpeg_2000,
    'TIFF': decode_tiff,
    'HEIF': decode_heif,
    'JXL': decode_jpeg_xl,
}
_WITHOUT_SIGNATURE = {'.tga': 'TGA', '.dib': 'DIB'}

# These libraries remark on odd metadata, without naming the file. The picture is read all the same.
warnings.filterwarnings('ignore', category=UserWarning, module=r'PIL\.(Tiff|Jpeg|Png)ImagePlugin')
for _library in ('tifffile', 'imagecodecs'):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def decode(path: Path, min_side: int | None = None) -> Decoded:
    """Decode the first picture of a file. Its content decides the format."""
    # Given a name, Pillow maps a plain TIFF into memory, which scrambles a rotated one.
    with path.open('rb') as file:
        head, suffix = file.read(HEAD_SIZE), path.suffix.lower()
        file.seek(0)
        format_name = sniff(head) or _WITHOUT_SIGNATURE.get(suffix)
        if not head:
            raise ValueError('the file is empty')
        # Most RAW files are TIFFs whose first page is a thumbnail.
        if suffix in RAW_SUFFIXES and format_name in (None, 'TIFF'):
            return decode_raw(file, min_side)
        if format_name is None:
            raise ValueError('its content is in no format that is read')
        if format_name in UNREAD_FORMATS:
            raise ValueError(why_unread(format_name))
        try:
            if decoder := _DECODERS.get(format_name):
                return decoder(file, min_side)
            return load_image(Image.open(file, formats=[format_name]), min_side)
        except UnidentifiedImageError:
            raise ValueError(f'its {format_name} header is damaged') from None


def may_be_deep(path: Path) -> bool:
    """Tell from the header alone whether :func:`decode` may return ``Samples``."""
    with path.open('rb') as file:
        head = file.read(HEAD_SIZE)
        file.seek(0)
        match sniff(head):
            case 'PNG':
                return head[24] == 16
            case 'TIFF':
                return is_deep_tiff(file)
            case format_name:
                return format_name in ('PPM', 'JPEG2000', 'JXL')
