"""Train and test a config. Bad input is refused before the Runner starts."""

import copy
import math
import secrets
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.dist import barrier
from mmengine.runner import Runner

from focus_mm.datasets import TriDomainDataset
from focus_mm.datasets.domains import MissingDomainError
from focus_mm.engine.checkpoints import Checkpoint, list_checkpoints, read_checkpoint
from focus_mm.engine.launch import build_runner, count_processes
from focus_mm.registry import DATASETS
from focus_mm.utils.errors import InputError

from .config.agreement import check_model, check_split
from .config.components import check_names
from .config.derived import derive_for_training, derive_from_checkpoint
from .config.files import drop_validation, keep_backbone_only, share_settings, uses_our_dataset
from .config.machine import fit_to_machine


def train(cfg: Config) -> Path:
    """Train, validate on the targets that are present, and return the last checkpoint."""
    cfg = _prepared(cfg)
    if cfg.model.type == 'focus_mm.CategoryDiscoverer' and not cfg.model.get('head'):
        raise InputError('The model has no head, so it cannot train. Test it, or set model.head.')
    notes = _choose_checkpoint(cfg) if cfg.get('resume') else []
    checkpoint = _open_checkpoint(cfg)
    if uses_our_dataset(cfg.train_dataloader):
        dataset = DATASETS.build(cfg.train_dataloader.dataset)
        if checkpoint and cfg.get('resume'):
            check_split(checkpoint['meta'].get('dataset_meta', {}), dataset.metainfo)
        notes += derive_for_training(cfg, dataset)
        notes += _fit_batch(cfg, len(dataset)) + _plan_validation(cfg, dataset)
    if checkpoint and cfg.get('resume'):
        check_model(checkpoint['focus_mm']['model'], cfg.model, resuming=True)
    runner = _start(cfg, notes)
    runner.train()
    # Left to the garbage collector, each persistent worker takes five seconds to stop.
    runner.train_dataloader._iterator = None
    barrier()
    saved = list_checkpoints(cfg.work_dir)
    # Resuming a finished run writes nothing.
    return saved[-1] if saved else Path(cfg.get('load_from') or cfg.work_dir)


def test(cfg: Config, checkpoint: str | Path | None = None) -> dict[str, float]:
    """Score a checkpoint, or else the pretrained backbone, and write ``results.json``."""
    cfg = _prepared(cfg)
    cfg.load_from, cfg.resume = checkpoint and str(checkpoint), False
    saved = _open_checkpoint(cfg)
    notes = []
    if uses_our_dataset(cfg.test_dataloader):
        dataset = DATASETS.build(cfg.test_dataloader.dataset)
        notes += _missing_targets(dataset)
        if saved:
            check_split(saved['meta'].get('dataset_meta', {}), dataset.metainfo)
            derive_from_checkpoint(cfg, saved['focus_mm']['model'])
    weights = cfg.load_from
    if saved:
        check_model(saved['focus_mm']['model'], cfg.model, resuming=False)
        if cfg.model.backbone.type in (
            'focus_mm.DiscoveryViT',
            'focus_mm.TimmBranches',
            'focus_mm.TimmViT',
        ):
            cfg.model.backbone.pretrained = None
    else:
        weights = f'pretrained {keep_backbone_only(cfg)}'
        notes.append(f'No checkpoint was given: scoring the class token of the {weights}.')
    _describe_run(cfg, cfg.test_evaluator, 'results.json', weights)
    return _start(cfg, notes).test()


def _prepared(cfg: Config) -> Config:
    # The Runner saves its config under this name even if the command then fails.
    cfg = Config(copy.deepcopy(cfg.to_dict()), cfg_text=cfg.text or '#', filename='last_command.py')
    # mmengine shares one logger among Runners of the same name that start in the same second.
    cfg.setdefault('experiment_name', f'{Path(cfg.work_dir).name}_{secrets.token_hex(2)}')
    check_names(cfg.to_dict())
    share_settings(cfg)
    fit_to_machine(cfg)
    return cfg


def _start(cfg: Config, notes: list[str]) -> Runner:
    runner = build_runner(cfg)
    for note in notes:
        runner.logger.warning(note)
    return runner


def _choose_checkpoint(cfg: Config) -> list[str]:
    """Look in the work folder itself, since ``last_checkpoint`` is wrong once that has moved."""
    if cfg.get('load_from'):
        return []
    if found := list_checkpoints(cfg.work_dir):
        cfg.load_from = str(found[-1])
        return []
    cfg.resume = False
    return [f'Nothing to resume in {cfg.work_dir}: training starts from the beginning.']


def _open_checkpoint(cfg: Config) -> Checkpoint | None:
    return read_checkpoint(cfg.load_from) if cfg.get('load_from') else None


def _fit_batch(cfg: Config, num_images: int) -> list[str]:
    """Cut a batch that no epoch could fill. The Runner would take no step, and report nothing."""
    share = math.ceil(num_images / count_processes(cfg))
    if share >= cfg.train_dataloader.batch_size:
        return []
    cfg.train_dataloader.batch_size = share
    return [f'The batch is cut to {share}, the number of training images a process.']


def _plan_validation(cfg: Config, training: TriDomainDataset) -> list[str]:
    if not uses_our_dataset(cfg.get('val_dataloader')):
        return []
    try:
        dataset = DATASETS.build(cfg.val_dataloader.dataset)
    except MissingDomainError as error:
        drop_validation(cfg)
        return [f'Training without validation. {error}']
    check_split(training.metainfo, dataset.metainfo)
    _describe_run(cfg, cfg.val_evaluator, 'val_results.json', 'this run')
    return _missing_targets(dataset)


def _missing_targets(dataset: TriDomainDataset) -> list[str]:
    if not dataset.missing_targets:
        return []
    absent = dataset.domains.describe_missing(dataset.missing_targets)
    return [f'Scoring only {", ".join(dataset.targets)}. {absent}']


def _describe_run(cfg: Config, evaluator: Any, file_name: str, weights: str) -> None:
    for metric in evaluator if isinstance(evaluator, list) else [evaluator]:
        if metric['type'] not in ('focus_mm.ClusteringMetric', 'focus_mm.ClosedSetMetric'):
            continue
        metric['out_file'] = str(Path(cfg.work_dir) / file_name)
        metric.setdefault('seed', cfg.get('randomness', {}).get('seed') or 0)
        metric['meta'] = dict(weights=weights, precision='bf16' if cfg.model.get('amp') else 'fp32')
        if metric['type'] == 'focus_mm.ClusteringMetric':
            metric['meta'].update(
                feature=cfg.model.get('feature', 'z'), blend=cfg.model.get('blend')
            )
