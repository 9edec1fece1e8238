"""The datasets, samplers and transforms that a config can name."""

from focus_mm.utils import mm_imports  # noqa: F401

from .sampler import Draw, ViewSampler
from .tri_domain import TriDomainDataset
from .view_dataset import ViewDataset
from .views import CenterView, RandomCropViews, RandomViews, ViewsWithOutliers

__all__ = [
    'CenterView',
    'Draw',
    'RandomCropViews',
    'RandomViews',
    'TriDomainDataset',
    'ViewDataset',
    'ViewSampler',
    'ViewsWithOutliers',
]
