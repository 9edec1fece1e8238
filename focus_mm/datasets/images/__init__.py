"""Decode images as a viewer shows them. Every command reads them through here."""

from .formats import IMAGE_SUFFIXES
from .levels import Levels
from .pixels import MAX_PIXELS
from .reading import UnreadableImageError, measure_levels, read_image, reader_version

__all__ = [
    'IMAGE_SUFFIXES',
    'MAX_PIXELS',
    'Levels',
    'UnreadableImageError',
    'measure_levels',
    'read_image',
    'reader_version',
]
