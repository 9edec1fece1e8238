"""Find a config, and fill in what follows from its other settings."""

import difflib
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.runner import Runner
from mmengine.utils import import_modules_from_strings

from focus_mm.utils.errors import InputError, check_choice

from .components import takes

_PACKAGE = Path(__file__).parents[2]
# In a wheel the configs are inside the package; in a checkout they are beside it.
CONFIG_ROOT = (
    _PACKAGE / 'configs' if (_PACKAGE / 'configs').is_dir() else _PACKAGE.parent / 'configs'
)
LOADERS = ('train_dataloader', 'val_dataloader', 'test_dataloader')
_OWN_SETTINGS = ('type', 'split', 'pipeline', 'indices')
# What mmengine reads from a config, apart from the Runner's arguments.
_FURTHER_SETTINGS = (
    *('custom_imports', 'runner_type', 'compile', 'sync_bn', 'model_wrapper_cfg'),
    *('find_unused_parameters', 'activation_checkpointing', 'vis_backends'),
)


def shipped_configs() -> dict[str, Path]:
    """Map the name of each shipped config to its file. A sweep is not a config."""
    files = sorted(CONFIG_ROOT.glob('[!_]*/*.py'))
    return {path.stem: path for path in files if path.parent.name != 'sweeps'}


def load_config(config: str | Path, options: Mapping[str, Any] | None = None) -> Config:
    """Read a config by path or by name.

    Args:
        config: A file, or the name of a shipped config.
        options: Overrides by dotted key, as for ``--cfg-options``.
    """
    path = Path(config)
    if not path.is_file():
        shipped = shipped_configs()
        name = str(config).removesuffix('.py')
        if name not in shipped:
            nearest = difflib.get_close_matches(path.stem, shipped, n=3, cutoff=0)
            raise InputError(f'Config {config} not found. Shipped ones: {", ".join(nearest)}, ...')
        path = shipped[name]
    cfg = Config.fromfile(path)
    if path.name == 'config.py' and path.with_name('last_checkpoint').exists():
        # Training saved it in its work folder, which may have moved since.
        cfg.work_dir = str(path.parent)
    _override(cfg, dict(options or {}))
    cfg.setdefault('work_dir', f'work_dirs/{path.stem}')
    return cfg


def _override(cfg: Config, options: dict[str, Any]) -> None:
    known = dict.fromkeys([*cfg, *inspect.signature(Runner).parameters, *_FURTHER_SETTINGS])
    for key, value in options.items():
        check_choice('setting', key.partition('.')[0], known)
        name = key.removeprefix('train_dataloader.dataset.')
        if name != key and name not in _OWN_SETTINGS:
            # A saved config spells out what a shipped one leaves to ``share_settings``.
            for loader in filter(uses_our_dataset, map(cfg.get, LOADERS)):
                if name in loader.dataset:
                    loader.dataset[name] = value
    cfg.merge_from_dict(options)
    try:
        import_modules_from_strings(**cfg.get('custom_imports', dict(imports=None)))
    except ImportError as error:
        raise InputError(f'{error}. Put its folder on PYTHONPATH.') from error


def uses_our_dataset(loader: Mapping[str, Any] | None) -> bool:
    ours = ('focus_mm.TriDomainDataset', 'focus_mm.ClosedSetDataset')
    return loader is not None and loader['dataset']['type'] in ours


def share_settings(cfg: Config) -> None:
    """Copy the settings that are stated once to the places that need them.

    Validation and test take their data and split from the training dataset, so that the three
    cannot disagree by accident. Views take their size from the backbone.
    """
    if not uses_our_dataset(cfg.get('train_dataloader')):
        return
    training = cfg.train_dataloader.dataset
    shared = {key: value for key, value in training.items() if key not in _OWN_SETTINGS}
    for loader in filter(uses_our_dataset, map(cfg.get, LOADERS)):
        loader.dataset = shared | loader.dataset
        for transform in loader.dataset.pipeline:
            if takes(transform, 'size'):
                transform.setdefault('size', cfg.model.backbone.get('img_size', 224))


def drop_validation(cfg: Config) -> None:
    """The Runner wants all three settings, or none."""
    cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None


def keep_backbone_only(cfg: Config) -> str:
    """Reduce the model to its pretrained class token, and return the name of those weights."""
    if cfg.model.type != 'focus_mm.CategoryDiscoverer':
        raise InputError(f'This {cfg.model.type} is of no use untrained. Give a checkpoint.')
    cfg.model.update(neck=None, head=None, feature='cls', blend=None)
    backbone = cfg.model.backbone
    if not (pretrained := backbone.get('pretrained', 'model_name' in backbone)):
        raise InputError('There are no weights. Give a checkpoint, or model.backbone.pretrained.')
    return backbone.model_name if pretrained is True else pretrained
