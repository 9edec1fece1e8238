"""Put this process on its device, and join it to the others of its job."""

from typing import Any

import torch
from mmengine import Config
from mmengine.dist import init_dist, is_distributed
from mmengine.model import convert_sync_batchnorm, revert_sync_batchnorm
from mmengine.registry import MODEL_WRAPPERS
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from focus_mm.errors import InputError
from focus_mm.models.losses.distributed import join_batch_norms
from focus_mm.utils.devices import choose_device


def join_job(cfg: Config) -> torch.device:
    """Start the process group if ``cfg.launcher`` asks for one, and return our device."""
    device, launcher = choose_device(cfg.get('device')), cfg.get('launcher', 'none')
    if launcher != 'none' and not is_distributed():
        if device.type == 'cuda' and device.index is None:
            init_dist(launcher, **cfg.get('env_cfg', {}).get('dist_cfg', dict(backend='nccl')))
        elif device.type == 'cpu' and launcher == 'pytorch':
            # mmengine's launchers all assume a GPU.
            torch.distributed.init_process_group('gloo')
        else:
            raise InputError(
                f'--launcher {launcher} cannot run on {device}. Use --device cuda, which gives '
                'each process a GPU of its own, or --launcher pytorch with --device cpu.'
            )
    if device.type != 'cuda':
        return device
    if device.index is not None:
        torch.cuda.set_device(device)
    return torch.device('cuda', torch.cuda.current_device())


def place_model(model: Any, cfg: Config, device: torch.device, distributed: bool) -> nn.Module:
    """Do what ``Runner.wrap_model`` does, on ``device`` and not on the one that mmengine picks."""
    model.to(device)
    if device.type == 'mps':
        # There, batch norm gives wrong gradients in the channels-last layout.
        model.to(memory_format=torch.contiguous_format)
    if not distributed:
        return revert_sync_batchnorm(model)
    for module in model.modules():
        if getattr(module, 'normalises_joint_batch', False):
            join_batch_norms(module)
    if cfg.get('sync_bn') and device.type == 'cuda':
        model = convert_sync_batchnorm(model, cfg.sync_bn)
    unused = cfg.get('find_unused_parameters', False)
    stated = cfg.get('model_wrapper_cfg')
    settings = dict(stated or dict(broadcast_buffers=False, find_unused_parameters=unused))
    wrapper = MODEL_WRAPPERS.get(settings.setdefault('type', 'MMDistributedDataParallel'))
    if issubclass(wrapper, DistributedDataParallel):
        settings.setdefault('device_ids', [device.index] if device.type == 'cuda' else None)
    return MODEL_WRAPPERS.build(settings, default_args=dict(module=model))
