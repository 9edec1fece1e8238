"""Fill in the settings that follow from the data, so that users do not type them."""

from collections.abc import Mapping
from typing import Any

from mmengine import Config

from focus_mm.datasets import TriDomainDataset
from focus_mm.datasets.hierarchy import find_hierarchy
from focus_mm.registry import MODELS
from focus_mm.utils.errors import InputError

from .components import takes

_FROM_DATA = ('num_classes', 'num_all_classes', 'ancestors')


def derive_for_training(cfg: Config, dataset: TriDomainDataset) -> list[str]:
    """Complete the model and the schedule from the training data, and return any warnings."""
    if cfg.get('images_to_see') and not cfg.train_cfg.get('max_epochs'):
        cfg.train_cfg.max_epochs = max(1, round(cfg.images_to_see / len(dataset)))
    if not (head := cfg.model.get('head')):
        return []
    known, novel = dataset.classes.known, dataset.classes.novel
    head.num_classes = len(known)
    if takes(head, 'num_all_classes'):
        head.num_all_classes = len(known + novel)
    if not takes(head, 'ancestors'):
        return []
    tree = find_hierarchy(cfg.get('hierarchy'), dataset.domains.data_root, dataset.benchmark)
    head.ancestors = tree.ancestors(known)
    _fit_levels(cfg.model)
    sizes = [len(known), *(len(set(level)) for level in head.ancestors)][
        : cfg.model.neck.num_levels
    ]
    if 1 not in sizes[1:]:
        return []
    return [
        f'The levels of {tree.origin} have {sizes} classes. A level of one class only smooths the '
        f'labels: model.head.num_levels={sizes.index(1, 1)} leaves it out.'
    ]


def derive_from_checkpoint(cfg: Config, trained: Mapping[str, Any]) -> None:
    """Complete the model from the config ``trained`` that a checkpoint holds."""
    if head := cfg.model.get('head'):
        for key in _FROM_DATA:
            if key in trained['head'] and (key == 'num_classes' or takes(head, key)):
                head[key] = trained['head'][key]
        if 'ancestors' in head:
            _fit_levels(cfg.model)


def _fit_levels(model: Any) -> None:
    """Give the neck a layer for each level, and pass on widths as ``ImageClassifier`` does not."""
    backbone, neck, head = model.backbone, model.get('neck'), model.head
    if not (neck and takes(neck, 'num_levels')):
        raise InputError(f'{head.type} needs model.neck.type=focus_mm.GranularityNeck.')
    depth = 1 + len(head.ancestors)
    neck.num_levels = depth if head.get('num_levels') is None else head.num_levels
    if neck.num_levels not in range(1, depth + 1):
        raise InputError(f'model.head.num_levels is {neck.num_levels}. Use 1 to {depth}.')
    if backbone.get('dual') and neck.num_levels == 1:
        raise InputError('One level has no use for two backbones. Set model.backbone.dual=False.')
    if backbone.type == 'focus_mm.TimmBranches':
        neck.in_channels = MODELS.build(dict(backbone, pretrained=None, dual=False)).out_channels
    if 'in_channels' in neck:
        head.in_channels = neck.get('out_channels') or neck.in_channels
