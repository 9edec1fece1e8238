"""Start mmengine's Runner."""

import logging
import os

import torch
from mmengine import Config
from mmengine.registry import RUNNERS
from mmengine.runner import Runner

_WORLD_SIZES = dict(pytorch='WORLD_SIZE', slurm='SLURM_NTASKS', mpi='OMPI_COMM_WORLD_SIZE')
_NOISE = (
    # About mmengine's own calls, whenever it saves.
    *('"FileClient" will be', '"HardDiskBackend" is the'),
    # About equal metainfo whenever it resumes, because it compares pickles.
    'The dataset metainfo from the',
    # A line or two for each weight.
    *('paramwise_options --', 'is skipped since its requires_grad'),
)


def count_processes(cfg: Config) -> int:
    """Ask the launcher, since the process group starts only with the Runner."""
    variable = _WORLD_SIZES.get(cfg.get('launcher'))
    return int(os.environ.get(variable, 1)) if variable else 1


def build_runner(cfg: Config) -> Runner:
    if cfg.get('launcher') == 'pytorch' and not torch.cuda.is_available():
        # mmengine's launcher and default wrapper both assume a GPU.
        torch.distributed.init_process_group('gloo')
        cfg.model_wrapper_cfg = dict(
            type='MMDistributedDataParallel',
            device_ids=None,
            broadcast_buffers=False,
            find_unused_parameters=cfg.get('find_unused_parameters', False),
        )
    runner = RUNNERS.build(cfg) if 'runner_type' in cfg else Runner.from_cfg(cfg)
    runner.logger.addFilter(lambda record: not any(text in str(record.msg) for text in _NOISE))
    for handler in runner.logger.handlers:
        if isinstance(handler, logging.FileHandler) and handler.stream:
            # A file name need not be valid UTF-8.
            handler.stream.reconfigure(errors='backslashreplace')
    return runner
