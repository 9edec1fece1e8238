"""Hand a result on as copies of its images, and read back how the user rearranged them."""

from .moves import check_not_exported, deleted_copies, read_moves, take_in_moves
from .writing import check_apart, check_export, export_clusters

__all__ = [
    'check_apart',
    'check_export',
    'check_not_exported',
    'deleted_copies',
    'export_clusters',
    'read_moves',
    'take_in_moves',
]
