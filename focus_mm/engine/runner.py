"""The runner of every shipped config, under our commands and under mmpretrain's."""

import copy
import logging
import math
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import torch
from mmengine import Config
from mmengine.registry import DATASETS, DefaultScope
from mmengine.runner import Runner
from torch import nn

from focus_mm.datasets import TriDomainDataset, ViewDataset
from focus_mm.datasets.domains import MissingDomainError
from focus_mm.errors import InputError
from focus_mm.evaluation.domain_metric import DomainMetric
from focus_mm.models.hooked import hooks_needed
from focus_mm.registry import HOOKS, RUNNERS
from focus_mm.utils.devices import autocast_dtype

from .checkpoints import list_checkpoints, read_checkpoint
from .config import completion
from .config.agreement import check_model, check_split
from .config.components import check_names, class_of
from .config.machine import fit_to_machine
from .hooks.unwrap import bare_model, hooks_of
from .launch import join_job, place_model
from .output_folders import mark_as_output, work_folder

_NOISE = (
    # About mmengine's own calls, whenever it saves.
    *('"FileClient" will be', '"HardDiskBackend" is the'),
    # About equal metainfo whenever it resumes, because it compares pickles.
    'The dataset metainfo from the',
    # A line or two for each weight.
    *('paramwise_options --', 'is skipped since its requires_grad'),
)
_PRECISIONS = {torch.float32: 'fp32', torch.bfloat16: 'bf16', torch.float16: 'fp16'}


@RUNNERS.register_module()
class FocusRunner(Runner):
    """mmengine's Runner, which first fits its config to the data, a checkpoint and the machine.

    It runs on the config's ``device``, adds the hooks that the model's parts need, refuses a
    checkpoint that was trained under other settings, and holds its work folder against other runs.
    Build it with ``from_cfg``, as ``runner_type='focus_mm.FocusRunner'`` does.
    """

    trained: dict[str, Any] | None = None
    """The ``model`` config and the ``split`` of the checkpoint that is to be loaded."""
    training_data: ViewDataset | None = None
    has_trained = False

    @classmethod
    def from_cfg(cls, cfg: Config | dict[str, Any]) -> Self:
        cfg = Config(copy.deepcopy(cfg.to_dict() if isinstance(cfg, Config) else cfg))
        # mmengine shares one logger among Runners of the same name that start in the same second.
        cfg.setdefault('experiment_name', f'{Path(cfg.work_dir).name}_{secrets.token_hex(2)}')
        completion.drop_other_heads_settings(cfg)
        check_names(cfg.to_dict())
        completion.share_settings(cfg)
        cfg.device = str(device := join_job(cfg))
        fit_to_machine(cfg, device)
        notes, trained, dataset = _choose_checkpoint(cfg), None, None
        if cfg.load_from:
            trained = _how_trained(cfg.load_from)
            completion.fit_to_checkpoint(cfg, trained['model'])
        else:
            completion.fit_normalisation(cfg)
            if cfg.model.get('head') and (dataset := _build_training_data(cfg)) is not None:
                notes += completion.fit_to_data(cfg, dataset)
        completion.settle_feature(cfg, trained and trained['model'])
        with work_folder(cfg.work_dir):
            runner = super().from_cfg(cfg)
        runner.trained, runner.training_data = trained, dataset
        runner.warn(notes)
        return runner

    @property
    def device(self) -> torch.device:
        return torch.device(self.cfg.device)

    def warn(self, notes: list[str]) -> None:
        for note in notes:
            self.logger.warning(note)

    def train(self) -> nn.Module:
        """Train, and validate on the targets that are present."""
        if getattr(bare_model(self), 'head', True) is None:
            raise InputError('The model has no head to train. Test it, or set model.head.')
        with work_folder(self.work_dir):
            training = self.train_dataloader.dataset
            if self.trained and self.cfg.get('resume'):
                check_model(self.trained['model'], self.cfg.model, resuming=True)
            if getattr(training, 'unlabelled', False):
                _check_takes_unlabelled(bare_model(self))
            self._add_hooks(hooks_needed(self.model), 'model')
            self._plan_validation(training)
            model = super().train()
        # Left to the garbage collector, each persistent worker takes five seconds to stop.
        self.train_dataloader._iterator = None
        self.has_trained = True
        return model

    def test(self) -> dict[str, float]:
        """Score the loaded checkpoint, what this runner has trained, or a frozen backbone."""
        with work_folder(self.work_dir):
            weights = self._weights_to_test()
            split = self.trained['split'] if self.trained and not self.has_trained else {}
            self._prepare_scoring(self.test_loop, split, 'results.json', weights)
            for metric in self.test_loop.evaluator.metrics:
                self._add_hooks(getattr(metric, 'needs_hooks', []), 'metric')
            return super().test()

    def build_train_loop(self, loop: Any) -> Any:
        """Fit the schedule to the training data, which is listed only once."""
        if not (isinstance(loop, dict) and completion.uses_our_dataset(self.cfg.train_dataloader)):
            return super().build_train_loop(loop)
        cfg, dataset = self.cfg, self.training_data or _build_training_data(self.cfg)
        assert dataset is not None
        if self.trained:
            self._refit_model(dataset, self.trained['split'])
        if cfg.get('images_to_see') and not cfg.train_cfg.get('max_epochs'):
            cfg.train_cfg.max_epochs = max(1, round(cfg.images_to_see / len(dataset)))
        # Without this the Runner would take no step, and report nothing.
        if (share := math.ceil(len(dataset) / self.world_size)) < cfg.train_dataloader.batch_size:
            cfg.train_dataloader.batch_size = share
            self.warn([f'The batch is cut to {share}, the number of training images a process.'])
        # mmengine would copy a dataset that it was handed, and takes a function as a type.
        self._train_dataloader = dict(cfg.train_dataloader, dataset=dict(type=lambda: dataset))
        return super().build_train_loop(cfg.train_cfg)

    def build_model(self, model: Any) -> nn.Module:
        is_replaced = self.cfg.get('load_from') and isinstance(model, dict)
        return super().build_model(completion.without_pretrained(model) if is_replaced else model)

    def wrap_model(self, _: object, model: nn.Module) -> nn.Module:
        return place_model(model, self.cfg, self.device, self.distributed)

    def resume(self, filename: str, **options: Any) -> None:
        super().resume(filename, **dict(map_location='cpu') | options)

    def build_logger(self, *arguments: Any, **options: Any) -> Any:
        # The work folder may be unmarked, and this one in it must not count as a class or a domain.
        mark_as_output(Path(self.log_dir))
        logger = super().build_logger(*arguments, **options)
        logger.addFilter(lambda record: not any(text in str(record.msg) for text in _NOISE))
        for handler in logger.handlers:
            if isinstance(handler, logging.FileHandler) and handler.stream:
                # A file name need not be valid UTF-8.
                handler.stream.reconfigure(errors='backslashreplace')
        return logger

    def dump_config(self) -> None:
        """Leave that to the checkpoint hook. mmengine would overwrite a file of the same name."""

    def _refit_model(self, dataset: ViewDataset, trained_split: Mapping[str, Any]) -> None:
        """The model follows its checkpoint so far, as a test needs. Training follows the data."""
        if self.cfg.get('resume'):
            check_split(trained_split, dataset)
        before = copy.deepcopy(self.cfg.model)
        self.warn(completion.fit_to_data(self.cfg, dataset))
        if self.cfg.model != before:
            self.model = self.wrap_model(None, self.build_model(self.cfg.model))

    def _add_hooks(self, names: list[str], user: str) -> None:
        for settings in (dict(type=name) for name in names):
            if not hooks_of(self, class_of(settings, HOOKS)):
                self.register_hook(dict(settings))
                self.cfg.custom_hooks = [*(self.cfg.get('custom_hooks') or []), settings]
                self.logger.info(f'Added {settings["type"]}, which the {user} needs.')

    def _plan_validation(self, training: Any) -> None:
        try:
            loop = self.val_loop
        except MissingDomainError as error:
            self._val_loop = loop = None
            completion.drop_validation(self.cfg)
            self.warn([f'Training without validation. {error}'])
        if loop:
            split = getattr(training, 'metainfo', {})
            self._prepare_scoring(loop, split, 'val_results.json', 'this run')

    def _weights_to_test(self) -> str:
        if self.has_trained or (self._has_loaded and not self.trained):
            return 'this run'
        if self.trained:
            check_model(self.trained['model'], self.cfg.model, resuming=False)
            return self.cfg.load_from
        if self.cfg.model.get('neck') or self.cfg.model.get('head'):
            raise InputError('The neck and the head are untrained. Give a checkpoint.')
        weights = f'pretrained {completion.pretrained_name(self.cfg.model.backbone)}'
        self.warn([f'No checkpoint was given: scoring the class token of the {weights}.'])
        return weights

    def _prepare_scoring(
        self, loop: Any, trained_split: Mapping[str, Any], file_name: str, weights: str
    ) -> None:
        if isinstance(dataset := loop.dataloader.dataset, TriDomainDataset):
            check_split(trained_split, dataset)
            if dataset.missing_targets:
                absent = dataset.domains.describe_missing(dataset.missing_targets)
                self.warn([f'Scoring only {", ".join(dataset.targets)}. {absent}'])
        amp = self.cfg.model.get('amp')
        dtype = autocast_dtype(self.device, amp is True) if amp else torch.float32
        file, seed = Path(self.cfg.work_dir, file_name), self._randomness_cfg.get('seed') or 0
        facts = dict(weights=weights, precision='fast' if amp == 'fast' else _PRECISIONS[dtype])
        model = self.trained['model'] if self.trained and weights != 'this run' else self.cfg.model
        # Such a result owes more to that network than to its own backbone.
        if teacher := (model.get('head') or {}).get('teacher'):
            facts['teacher'] = str(teacher)
        for metric in loop.evaluator.metrics:
            if isinstance(metric, DomainMetric):
                metric.join_run(file, seed, self.cfg.model, **facts)


def _choose_checkpoint(cfg: Config) -> list[str]:
    """Look in the work folder itself, since ``last_checkpoint`` is wrong once that has moved."""
    cfg.load_from = (cfg.get('load_from') and str(cfg.load_from)) or None
    if cfg.load_from or not cfg.get('resume'):
        return []
    if found := list_checkpoints(cfg.work_dir):
        cfg.load_from = str(found[-1])
        return []
    cfg.resume = False
    return [f'Nothing to resume in {cfg.work_dir}: training starts from the beginning.']


def _check_takes_unlabelled(model: Any) -> None:
    """Any other loss would take the unlabelled images for one more class."""
    head = model.head
    if not getattr(head, 'takes_unlabelled', False):
        part = type(head).__name__
    elif model.regulariser or head.objective.weights['all_min']:
        part = 'A regulariser or the loss all_min'
    else:
        return
    raise InputError(
        f'{part} needs a label for every image. Leave train_dataloader.dataset.unlabelled out, '
        'or train a method such as GCD, SimGCD or CMS as shipped.'
    )


def _how_trained(path: str) -> dict[str, Any]:
    checkpoint = read_checkpoint(path)
    split = checkpoint['meta'].get('dataset_meta', {})
    return dict(model=checkpoint['focus_mm']['model'], split=split)


def _build_training_data(cfg: Config) -> ViewDataset | None:
    if not completion.uses_our_dataset(cfg.get('train_dataloader')):
        return None
    with DefaultScope.overwrite_default_scope(cfg.get('default_scope')):
        return DATASETS.build(cfg.train_dataloader.dataset)
