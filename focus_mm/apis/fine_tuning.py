"""Train the recommended recipe on a user's labelled folder."""

from pathlib import Path

import torch
from mmengine import Config

from focus_mm.datasets.domains import ROOT
from focus_mm.datasets.tri_domain import TriDomainDataset
from focus_mm.engine.config.completion import drop_validation
from focus_mm.engine.config.files import load_config
from focus_mm.engine.experiments import train
from focus_mm.errors import InputError
from focus_mm.models.backbones import backbone_config

DEFAULT_BACKBONE = 'vit_small_patch14_dinov2.lvd142m'
_STEPS = 180
"""About the length of the schedule with which the recipe was developed."""


def fine_tune(
    labelled: str | Path,
    work_dir: str | Path,
    backbone: str = DEFAULT_BACKBONE,
    amp: bool | None = None,
) -> Path:
    """Fine-tune ``backbone`` on a folder per class, and return the checkpoint."""
    dataset = TriDomainDataset(labelled, ROOT, 'train')
    if not 1 < len(dataset.classes.known) < len(dataset):
        raise InputError(
            f'Training needs two classes or more, and more than one image a class. Add to '
            f'{labelled}, or do without training.'
        )
    cfg = load_config('focus_plus_vitb16_cars_real')
    cfg.work_dir = str(work_dir)
    cfg.model.amp = amp
    cfg.model.backbone = backbone_config(backbone)
    loader = cfg.train_dataloader
    loader.dataset.update(data_root=str(labelled), source=ROOT, benchmark=None)
    loader.batch_size, cfg.train_cfg.max_epochs = plan_schedule(len(dataset))
    cfg.default_hooks.checkpoint.interval = max(1, cfg.train_cfg.max_epochs // 5)
    drop_validation(cfg)
    if not torch.cuda.is_available():
        loader.sampler.bank_size = 8
    return train(quietened(cfg))


def plan_schedule(num_images: int) -> tuple[int, int]:
    """Return a batch size and a number of epochs for so many images."""
    batch_size = min(num_images, 128, max(16, num_images // 6))
    return batch_size, max(10, round(_STEPS / (num_images // batch_size)))


def quietened(cfg: Config) -> Config:
    """Replace the Runner's log with a progress bar; warnings still show."""
    cfg.log_level = 'WARNING'
    cfg.default_hooks.progress = dict(type='focus_mm.ProgressHook')
    return cfg
