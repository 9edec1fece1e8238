"""Hand a result on as copies of its images, and read back how the user rearranged them."""

from .formats import FORMATS
from .moves import read_moves, take_in_moves
from .writing import check_apart, check_export, export_clusters

__all__ = [
    'FORMATS',
    'check_apart',
    'check_export',
    'export_clusters',
    'read_moves',
    'take_in_moves',
]
