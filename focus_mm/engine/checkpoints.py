"""The checkpoint format: mmengine's, reduced to plain data, with our own entry beside it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from focus_mm.errors import InputError
from focus_mm.utils.state_dicts import describe_mismatch

from .migrations import loaders_of_0_2

FORMAT_VERSION = 1
Checkpoint = dict[str, Any]


def describe_training(cfg: Any, model: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return our entry of a checkpoint: what it takes to use the model without its config."""
    imports = (cfg.get('custom_imports') or {}).get('imports') or []
    return dict(
        format=FORMAT_VERSION,
        model=model,
        test_pipeline=scoring_loader(cfg).get('dataset', {}).get('pipeline'),
        loaders=dict(train=cfg.get('train_dataloader'), test=scoring_loader(cfg)),
        imports=[imports] if isinstance(imports, str) else imports,
    )


def scoring_loader(cfg: Any) -> dict[str, Any]:
    """Return the settings by which a config tests, or else validates."""
    return cfg.get('test_dataloader') or cfg.get('val_dataloader') or {}


def to_plain(value: Any) -> Any:
    """Replace numpy values and dict subclasses, which torch's safe loader refuses."""
    if isinstance(value, Mapping):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_plain(item) for item in value]
    if isinstance(value, tuple):
        return tuple(to_plain(item) for item in value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value


def read_checkpoint(path: str | Path) -> Checkpoint:
    """Open one of our checkpoints without running any code from it."""
    if not Path(path).is_file():
        raise InputError(f'Checkpoint {path} not found. Give the path of an epoch_N.pth file.')
    try:
        checkpoint = torch.load(path, map_location='cpu', weights_only=True)
    # torch has no error class for a damaged file.
    except Exception as error:
        raise InputError(
            f'{path} is truncated, is not a checkpoint, or holds more than plain data. '
            'Use a file written by focus-mm train.'
        ) from error
    if not isinstance(checkpoint, dict) or 'focus_mm' not in checkpoint:
        raise InputError(
            f"{path} was not written by focus-mm train. For a backbone's weights, use "
            'model.backbone.pretrained or --backbone.'
        )
    if (version := checkpoint['focus_mm']['format']) > FORMAT_VERSION:
        raise InputError(f'{path} has the newer format {version}. Upgrade focus-mm.')
    if 'loaders' not in checkpoint['focus_mm']:
        checkpoint['focus_mm']['loaders'] = loaders_of_0_2(checkpoint['meta'].get('cfg', ''))
    return checkpoint


def load_own_weights(model: torch.nn.Module, checkpoint: Checkpoint, path: str | Path) -> None:
    """Load a checkpoint into the model that its own config built."""
    if mismatch := describe_mismatch(model, checkpoint['state_dict']):
        raise InputError(f'The weights in {path} do not fit its own config ({mismatch}).')
    model.load_state_dict(checkpoint['state_dict'])


def list_checkpoints(work_dir: str | Path) -> list[Path]:
    """Return a work folder's checkpoints, oldest first."""
    files = Path(work_dir).glob('epoch_*.pth')
    return sorted((path for path in files if re.fullmatch(r'epoch_\d+', path.stem)), key=epoch_of)


def epoch_of(path: Path) -> int:
    return int(path.stem.removeprefix('epoch_'))
