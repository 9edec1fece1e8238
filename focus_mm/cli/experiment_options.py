"""The flags that ``train`` and ``test`` share. They are mmpretrain's, with ``--data-root``."""

import argparse
import gc
import os
from typing import TYPE_CHECKING

from .model_options import add_device_argument, add_import_argument, device_from
from .overrides import add_override_argument, overrides_from

if TYPE_CHECKING:
    from mmengine import Config


def add_experiment_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('config', help='a config file, or the name of a shipped one')
    parser.add_argument('--data-root', help='the folder of <domain>/<class>/<image>')
    parser.add_argument('--work-dir', help='where to write (default: work_dirs/<config name>)')
    parser.add_argument(
        '--backbone',
        help="ViT weights in place of the config's: a timm name, a file or a repository",
    )
    add_device_argument(parser)
    add_import_argument(parser)
    parser.add_argument(
        '--amp',
        action=argparse.BooleanOptionalAction,
        help='run the backbone in 16 bits, or in fp32 (default: 16 bits for training, if native)',
    )
    add_override_argument(parser)
    parser.add_argument('--no-pin-memory', action='store_true', help='do not pin loaded batches')
    parser.add_argument(
        '--no-persistent-workers', action='store_true', help='restart the loaders each epoch'
    )
    parser.add_argument(
        '--launcher', choices=['none', 'pytorch', 'slurm', 'mpi'], default='none', help='of a job'
    )
    parser.add_argument('--local-rank', '--local_rank', type=int, default=0, help=argparse.SUPPRESS)


def config_from(args: argparse.Namespace) -> Config:
    """Load the config and apply the shared flags to it."""
    from focus_mm.engine.config.completion import LOADERS
    from focus_mm.engine.config.files import load_config
    from focus_mm.engine.config.machine import set_amp
    from focus_mm.models.backbones import swap_backbone

    # mmengine collects garbage whenever it builds a dataset. What was imported is not garbage.
    gc.freeze()
    os.environ.setdefault('LOCAL_RANK', str(args.local_rank))
    options = overrides_from(args)
    if args.backbone:
        backbone = swap_backbone(load_config(args.config).model.backbone, args.backbone)
        options = {'model.backbone': dict(backbone, _delete_=True)} | options
    cfg = load_config(args.config, options)

    for name in ('mean', 'std') if args.backbone else ():
        # A saved config may state those of the backbone that it had.
        if f'model.data_preprocessor.{name}' not in options:
            cfg.model.get('data_preprocessor', {}).pop(name, None)

    args.device = args.device or cfg.get('device')
    cfg.device = str(device_from(args))
    cfg.launcher = args.launcher
    cfg.work_dir = args.work_dir or cfg.work_dir
    if args.amp is not None:
        set_amp(cfg, args.amp)
    for loader in filter(None, map(cfg.get, LOADERS)):
        if args.data_root:
            loader.dataset.data_root = args.data_root
        if args.no_pin_memory:
            loader.pin_memory = False
        if args.no_persistent_workers:
            loader.persistent_workers = False
    return cfg
