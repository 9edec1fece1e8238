"""UFA's three samplers of synthetic outliers (section 6.2). Each returns (count, E)."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .class_statistics import ClassStatistics


def tail_outliers(statistics: ClassStatistics, count: int, inflation: float) -> Tensor:
    """Draw from a class's Gaussian, with its covariance multiplied by ``inflation``."""
    classes = _draw_classes(statistics.seen, count, 1)[:, 0]
    mean = statistics.mean[classes]
    return mean + (inflation * statistics.variance[classes]).sqrt() * torch.randn_like(mean)


def mixed_outliers(statistics: ClassStatistics, count: int, size: int, noise: float) -> Tensor:
    """Mix the means of ``size`` classes with uniform Dirichlet weights, and add Gaussian noise."""
    classes = _draw_classes(statistics.seen, count, size)
    # Exponential draws over their sum are Dirichlet(1).
    draws = statistics.mean.new_empty(classes.shape).exponential_() * statistics.seen[classes]
    mixed = (normalize(draws, p=1, dim=1).unsqueeze(-1) * statistics.mean[classes]).sum(1)
    return mixed + noise * torch.randn_like(mixed)


def far_outliers(statistics: ClassStatistics, count: int) -> Tensor:
    """Draw uniformly from the unit sphere."""
    return normalize(statistics.mean.new_empty(count, statistics.mean.shape[1]).normal_(), dim=-1)


def _draw_classes(seen: Tensor, count: int, size: int) -> Tensor:
    """Return (count, size) distinct classes a row; unseen ones only where seen ones run out."""
    lots = torch.rand(count, len(seen), device=seen.device) + seen
    return lots.topk(min(size, len(seen))).indices
