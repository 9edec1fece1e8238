"""FSDG and CFSG: classification across domains, with a class hierarchy."""

from .backbone import TimmBranches
from .dataset import ClosedSetDataset
from .head import HierarchyHead
from .metric import ClosedSetMetric
from .neck import GranularityNeck
from .preprocessor import ClosedSetPreprocessor
from .schedule import InverseDecayLR
from .views import SquashedCenterView, SquashedRandomViews

__all__ = [
    'ClosedSetDataset',
    'ClosedSetMetric',
    'ClosedSetPreprocessor',
    'GranularityNeck',
    'HierarchyHead',
    'InverseDecayLR',
    'SquashedCenterView',
    'SquashedRandomViews',
    'TimmBranches',
]
