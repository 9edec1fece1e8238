"""Build a model for inference from a checkpoint, a config or a backbone's name."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from mmengine import Config

from focus_mm.engine.checkpoints import load_own_weights, read_checkpoint
from focus_mm.models import CategoryDiscoverer
from focus_mm.models.backbones import backbone_config
from focus_mm.registry import MODELS
from focus_mm.utils.errors import InputError

from .components import registered_types, typed_settings
from .configs import keep_backbone_only, load_config, share_settings, shipped_configs

DEFAULT_BACKBONE = 'vit_small_patch14_dinov2.lvd142m'


class References(NamedTuple):
    """Labelled embeddings of the known classes. A label is an index into ``classes``."""

    embeddings: np.ndarray
    labels: np.ndarray
    classes: list[str]


class Loaded(NamedTuple):
    model: CategoryDiscoverer
    config: Config
    """Its ``model`` and ``test_pipeline``."""
    weights: str
    references: References | None


def load_pretrained(name: str) -> Loaded:
    """Build the frozen backbone of this name or weights file, or that of a config."""
    pipeline = [dict(type='focus_mm.CenterView')]
    if name.endswith('.py') or name in shipped_configs():
        cfg = load_config(name)
        share_settings(cfg)
        keep_backbone_only(cfg)
        settings, pipeline = cfg.model, cfg.test_dataloader.dataset.pipeline
        if not cfg.model.backbone.get('pretrained'):
            raise InputError(f'{name} has no pretrained backbone. Give a checkpoint.')
    else:
        settings = dict(type='focus_mm.CategoryDiscoverer', backbone=backbone_config(name))
    config = Config(dict(model=settings, test_pipeline=pipeline))
    return Loaded(MODELS.build(config.model), config, config.model.backbone.pretrained, None)


def load_trained(path: str | Path) -> Loaded:
    """Rebuild a model from its checkpoint alone. Nothing is downloaded."""
    checkpoint = read_checkpoint(path)
    ours = checkpoint['focus_mm']
    config = Config(dict(model=ours['model'], test_pipeline=ours['test_pipeline']))
    if config.model.type != 'focus_mm.CategoryDiscoverer' or not config.test_pipeline:
        raise InputError(f'{path} holds no CategoryDiscoverer with a test pipeline. Use another.')
    # mmengine would import and call any dotted name that the file gave as a type.
    named = {str(settings['type']) for settings in typed_settings(config.to_dict())}
    if foreign := named - registered_types().keys():
        raise InputError(
            f'{path} needs {min(foreign)!r}, which is not registered with focus_mm. '
            'Import the module that registers it, and use DiscoveryInferencer.'
        )
    config.model.backbone.pretrained = None
    model = MODELS.build(config.model)
    load_own_weights(model, checkpoint, path)
    references = None
    if stored := ours.get('references'):
        classes = checkpoint['meta']['dataset_meta']['known_classes']
        references = References(stored['embeddings'].numpy(), stored['labels'].numpy(), classes)
    return Loaded(model, config, str(path), references)
