"""Mend, in memory, a JPEG or PNG whose picture is sound and whose wrapping is not."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple


class _Part(NamedTuple):
    content: bytes
    rank: int


# The parts of a file: notes, then what turns and colours the picture, then the picture itself.
_NOTE, _APPEARANCE, _PICTURE = range(3)
_PNG_END = b'\0\0\0\0IEND\xaeB`\x82'


def without_metadata(content: bytes) -> Iterator[bytes]:
    """Yield the file without its notes, and then without its rotation and colour profile too."""
    parts = list(_png_parts(content) if content.startswith(b'\x89PNG') else _jpeg_parts(content))
    for least in (_APPEARANCE, _PICTURE):
        mended = b''.join(part.content for part in parts if part.rank >= least)
        if mended != content:
            yield mended
        content = mended


def jpeg_endings(is_progressive: bool) -> tuple[bytes, bytes]:
    """Return two unlike endings, which let the decoder look ahead of the picture's last bits."""
    # A baseline picture needs no end marker, and would take one as leave to fill the rest in grey.
    marker = b'\xff\xd9' if is_progressive else b''
    return 32 * b'\x00' + marker, 32 * b'\xa5' + marker


def _png_parts(content: bytes) -> Iterator[_Part]:
    yield _Part(content[:8], _PICTURE)
    start = 8
    while len(kind := content[start + 4 : start + 8]) == 4 and kind != b'IEND':
        end = start + 12 + int.from_bytes(content[start : start + 4])
        chunk, start = content[start:end], end
        if kind in (b'IHDR', b'PLTE', b'tRNS', b'IDAT'):
            yield _Part(chunk, _PICTURE)
        elif kind in (b'eXIf', b'iCCP') and zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
            yield _Part(chunk, _APPEARANCE)
    yield _Part(_PNG_END, _PICTURE)


def _jpeg_parts(content: bytes) -> Iterator[_Part]:
    yield _Part(content[:2], _PICTURE)
    start = 2
    while content[start : start + 1] == b'\xff' and content[start + 1 : start + 2] not in b'\xda':
        end = start + 2 + int.from_bytes(content[start + 2 : start + 4])
        segment, start = content[start:end], end
        is_metadata = segment[1] >= 0xE0
        # Adobe's segment says how the colours are coded.
        if not is_metadata or (segment[4:].startswith(b'Adobe') and len(segment) >= 16):
            yield _Part(segment, _PICTURE)
        else:
            is_appearance = segment[4:].startswith((b'Exif', b'ICC_PROFILE'))
            yield _Part(segment, _APPEARANCE if is_appearance else _NOTE)
    yield _Part(content[start:], _PICTURE)
