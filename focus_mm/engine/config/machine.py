"""Fit a config to the machine that runs it."""

import os

import torch
from mmengine import Config

from .files import LOADERS

_WRAPPER = 'focus_mm.DeviceOptimWrapper'
_TOKEN_CACHE = 'focus_mm.TokenCacheHook'


def set_amp(cfg: Config, amp: bool) -> None:
    """Choose bfloat16 or fp32: for our model's backbone, or else for the training step."""
    if cfg.model.type == 'focus_mm.CategoryDiscoverer':
        cfg.model.amp = amp
    elif cfg.get('optim_wrapper'):
        cfg.optim_wrapper.update(type=_WRAPPER, amp=amp)


def fit_to_machine(cfg: Config) -> None:
    """Let the same config run at its best on a laptop and on a GPU server."""
    _fit_loaders(cfg)
    if 'optimizer' in (cfg.get('optim_wrapper') or {}):
        cfg.optim_wrapper.setdefault('type', _WRAPPER)
    add_token_cache(cfg, across_runs=False)


def add_token_cache(cfg: Config, across_runs: bool) -> None:
    """Give our model a ``TokenCacheHook``, unless the config has one."""
    hooks = cfg.get('custom_hooks') or []
    has_cache = any(hook['type'] == _TOKEN_CACHE for hook in hooks)
    if cfg.model.type == 'focus_mm.CategoryDiscoverer' and not has_cache:
        cfg.custom_hooks = [*hooks, dict(type=_TOKEN_CACHE, across_runs=across_runs)]


def _fit_loaders(cfg: Config) -> None:
    has_gpu = torch.cuda.is_available()
    # Without a GPU the model needs most of the cores itself.
    spare_cores = (os.cpu_count() or 1) // (1 if has_gpu else 4)
    for loader in filter(None, map(cfg.get, LOADERS)):
        loader.num_workers = min(loader.get('num_workers', 0), spare_cores)
        # Only the training loader runs often enough to be worth keeping its workers.
        persistent = loader.get('persistent_workers', loader is cfg.get('train_dataloader'))
        loader.persistent_workers = persistent and loader.num_workers > 0
        loader.pin_memory = loader.get('pin_memory', True) and has_gpu
        loader.setdefault('collate_fn', dict(type='default_collate'))
