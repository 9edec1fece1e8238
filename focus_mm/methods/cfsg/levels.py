"""Fit the config of a model with a ``HierarchyHead`` to a class hierarchy."""

from typing import Any

import torch

from focus_mm.datasets.benchmarks import load_benchmark
from focus_mm.engine.config.components import class_of
from focus_mm.errors import InputError
from focus_mm.registry import MODELS
from focus_mm.utils.settings import arguments_of

from .backbone import TimmBranches


def benchmark_ancestors(name: str, num_classes: int) -> list[list[int]]:
    """Number the ancestors of a benchmark's first so many classes, level by level."""
    benchmark = load_benchmark(name)
    levels = [ancestors[:num_classes] for ancestors in benchmark.hierarchy.values()]
    return [[list(dict.fromkeys(level)).index(each) for each in level] for level in levels]


def fit_levels(model: Any) -> list[str]:
    """Give the neck a layer for each level, and pass on widths as ``ImageClassifier`` does not."""
    backbone, neck, head = model.backbone, model.get('neck'), model.head
    if not (neck and 'num_levels' in arguments_of(class_of(neck))):
        raise InputError(f'{head.type} needs model.neck.type=focus_mm.GranularityNeck.')
    if isinstance(ancestors := head.ancestors, str):
        ancestors = benchmark_ancestors(ancestors, head.num_classes)
    sizes = [head.num_classes, *(len(set(level)) for level in ancestors)]
    neck.num_levels = len(sizes) if head.get('num_levels') is None else head.num_levels
    if neck.num_levels not in range(1, len(sizes) + 1):
        raise InputError(f'model.head.num_levels is {neck.num_levels}. Use 1 to {len(sizes)}.')
    if backbone.get('dual') and neck.num_levels == 1:
        raise InputError('One level has no use for two backbones. Set model.backbone.dual=False.')
    if issubclass(class_of(backbone), TimmBranches):
        # Only its width is wanted, so it needs no weights.
        with torch.device('meta'):
            shell = MODELS.build(dict(backbone, pretrained=None, dual=False))
        neck.in_channels = shell.out_channels
    if 'in_channels' in neck:
        head.in_channels = neck.get('out_channels') or neck.in_channels
    if 1 not in sizes[1 : neck.num_levels]:
        return []
    return [
        f'The levels of the hierarchy have {sizes[: neck.num_levels]} classes. A level of one '
        f'class only smooths the labels: model.head.num_levels={sizes.index(1, 1)} leaves it out.'
    ]
