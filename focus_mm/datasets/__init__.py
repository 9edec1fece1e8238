"""Find and decode images, and split their classes."""

from .sampler import Draw, ViewSampler
from .tri_domain import TriDomainDataset
from .views import CenterView, RandomViews

__all__ = ['CenterView', 'Draw', 'RandomViews', 'TriDomainDataset', 'ViewSampler']
