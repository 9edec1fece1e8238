"""Train and test a config."""

import copy
from pathlib import Path

from mmengine import Config
from mmengine.dist import barrier
from mmengine.registry import RUNNERS

from .checkpoints import list_checkpoints
from .config.completion import keep_backbone_only

# A config that a release before the runner saved, or that a user wrote, may not name it.
_RUNNER = 'focus_mm.FocusRunner'


def train(cfg: Config) -> Path:
    """Train, validate on the targets that are present, and return the last checkpoint.

    Example:
        >>> from focus_mm.apis import load_config, train
        >>> train(load_config('focus_plus_vits16_pacs_photo', {'train_cfg.max_epochs': 1})).name
        'epoch_1.pth'
    """
    runner = RUNNERS.build(_with_runner(cfg))
    runner.train()
    barrier()
    saved = list_checkpoints(cfg.work_dir)
    # Resuming a finished run writes nothing.
    return saved[-1] if saved else Path(runner.cfg.get('load_from') or cfg.work_dir)


def test(cfg: Config, checkpoint: str | Path | None = None) -> dict[str, float]:
    """Score a checkpoint, or else the pretrained backbone, and write ``results.json``.

    Example:
        >>> from focus_mm.apis import load_config, test
        >>> scores = test(load_config('focus_plus_vits16_pacs_photo'))
        >>> 0 < scores['clustering/sketch/kmeans/all'] <= 100
        True
    """
    cfg = _with_runner(cfg)
    cfg.load_from, cfg.resume = checkpoint and str(checkpoint), False
    if not checkpoint:
        keep_backbone_only(cfg)
    return RUNNERS.build(cfg).test()


def _with_runner(cfg: Config) -> Config:
    return Config(dict(runner_type=_RUNNER) | copy.deepcopy(cfg.to_dict()))
