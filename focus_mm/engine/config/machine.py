"""Fit a config to the machine that runs it."""

import os
import sys

import torch
from mmengine import Config

from focus_mm.models import CategoryDiscoverer
from focus_mm.registry import HOOKS

from ..hooks import FastPrefixHook, TokenCacheHook
from .completion import LOADERS
from .components import class_of

_WRAPPER = 'focus_mm.DeviceOptimWrapper'


def set_amp(cfg: Config, amp: bool) -> None:
    """Choose 16 bits or fp32: for our model's backbone, or else for the training step."""
    if issubclass(class_of(cfg.model), CategoryDiscoverer):
        cfg.model.amp = amp
    elif cfg.get('optim_wrapper'):
        cfg.optim_wrapper.update(type=_WRAPPER, amp=amp)


def fit_to_machine(cfg: Config, device: torch.device) -> None:
    """Let the same config run at its best on a laptop and on a GPU server."""
    _fit_loaders(cfg, device)
    if 'optimizer' in (wrapper := cfg.get('optim_wrapper') or {}):
        # This is mmpretrain's --amp, which would need a GPU and put the losses in float16 too.
        if wrapper.get('loss_scale') == 'dynamic' and 'dtype' not in wrapper:
            del wrapper['loss_scale'], wrapper['type']
            set_amp(cfg, True)
        wrapper.setdefault('type', _WRAPPER)
    add_token_cache(cfg, across_runs=False)
    _add_hook(cfg, FastPrefixHook)
    stated = cfg.get('env_cfg', {}).get('mp_cfg', {})
    if sys.platform != 'linux' and 'mp_start_method' not in stated:
        # mmengine would fork, which the system libraries of macOS do not survive.
        cfg.merge_from_dict({'env_cfg.mp_cfg.mp_start_method': 'spawn'})


def add_token_cache(cfg: Config, across_runs: bool) -> None:
    """Give our model a ``TokenCacheHook``, unless the config has one."""
    _add_hook(cfg, TokenCacheHook, across_runs=across_runs)


def _add_hook(cfg: Config, kind: type, **settings: object) -> None:
    custom = cfg.get('custom_hooks') or []
    hooks = [*(cfg.get('default_hooks') or {}).values(), *custom]
    has_one = any(issubclass(class_of(hook, HOOKS), kind) for hook in hooks)
    if issubclass(class_of(cfg.model), CategoryDiscoverer) and not has_one:
        cfg.custom_hooks = [*custom, dict(type=f'focus_mm.{kind.__name__}', **settings)]


def _fit_loaders(cfg: Config, device: torch.device) -> None:
    # On a CPU the model needs most of the cores itself.
    spare_cores = (os.cpu_count() or 1) // (4 if device.type == 'cpu' else 1)
    for loader in filter(None, map(cfg.get, LOADERS)):
        loader.num_workers = min(loader.get('num_workers', 0), spare_cores)
        # Only the training loader runs often enough to be worth keeping its workers.
        persistent = loader.get('persistent_workers', loader is cfg.get('train_dataloader'))
        loader.persistent_workers = persistent and loader.num_workers > 0
        loader.pin_memory = loader.get('pin_memory', True) and device.type == 'cuda'
        loader.setdefault('collate_fn', dict(type='default_collate'))
