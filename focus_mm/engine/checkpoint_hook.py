"""Save and load checkpoints without losing or mistaking one."""

import copy
import os
from datetime import datetime
from pathlib import Path

import torch
from mmengine import Config
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from focus_mm.registry import HOOKS
from focus_mm.utils.errors import InputError
from focus_mm.utils.files import atomic_path, remove_drafts
from focus_mm.utils.state_dicts import describe_mismatch

from .checkpoints import FORMAT_VERSION, Checkpoint, epoch_of, list_checkpoints, to_plain
from .runners import bare_model


@HOOKS.register_module()
class SafeCheckpointHook(Hook):
    """Write ``epoch_N.pth`` atomically and as plain data; refuse to load weights that do not fit.

    It keeps no "best" checkpoint, since that would be chosen by target labels.

    Args:
        interval: Epochs between checkpoints. The last epoch is always saved.
        max_keep_ckpts: How many to keep; -1 keeps all.
    """

    priority = 'VERY_LOW'

    def __init__(self, interval: int = 1, max_keep_ckpts: int = 1) -> None:
        self.interval = interval
        self.max_keep_ckpts = max_keep_ckpts

    @master_only
    def before_train(self, runner: Runner) -> None:
        """Set aside what this run would overwrite or prune, and save its config."""
        work_dir = Path(runner.work_dir)
        remove_drafts(work_dir)
        in_the_way = list_checkpoints(work_dir)
        origin = Path(runner.cfg.get('load_from') or work_dir / 'latest').resolve().parent
        if runner.epoch and origin == work_dir.resolve():
            in_the_way = [path for path in in_the_way if epoch_of(path) > runner.epoch]
        config, text = work_dir / 'config.py', _config_text(runner.cfg)
        is_users = config.exists() and not list_checkpoints(work_dir)
        if in_the_way or (is_users and config.read_bytes() != text.encode()):
            shelf = work_dir / f'before_{datetime.now():%Y%m%d_%H%M%S_%f}'
            shelf.mkdir()
            for path in filter(
                Path.exists, [*in_the_way, config, *work_dir.glob('*results*.json')]
            ):
                path.rename(shelf / path.name)
            runner.logger.warning(f'Moved the earlier config, checkpoints and results to {shelf}.')
        with atomic_path(config) as draft:
            draft.write_bytes(text.encode())

    @master_only
    def after_train_epoch(self, runner: Runner) -> None:
        if not (self.every_n_epochs(runner, self.interval) or self.is_last_train_epoch(runner)):
            return
        path = Path(runner.work_dir) / f'epoch_{runner.epoch + 1}.pth'
        with atomic_path(path) as draft:
            runner.save_checkpoint(str(draft.parent), draft.name)
            with draft.open('r+b') as file:
                os.fsync(file.fileno())
        with atomic_path(path.with_name('last_checkpoint')) as draft:
            draft.write_bytes(os.fsencode(path))
        if self.max_keep_ckpts > 0:
            for old in list_checkpoints(runner.work_dir)[: -self.max_keep_ckpts]:
                old.unlink()
        runner.logger.info(f'Saved {path}')

    def before_save_checkpoint(self, runner: Runner, checkpoint: Checkpoint) -> None:
        # The Runner's hooks rebuild the hub, which holds objects that the safe loader refuses.
        checkpoint['message_hub'] = dict(log_scalars={}, runtime_info={}, resumed_keys={})
        test_loader = runner.cfg.get('test_dataloader') or {}
        checkpoint.setdefault('focus_mm', {}).update(
            format=FORMAT_VERSION,
            model=runner.cfg.get('model'),
            test_pipeline=test_loader.get('dataset', {}).get('pipeline'),
        )
        for key in checkpoint.keys() - {'state_dict'}:
            checkpoint[key] = to_plain(checkpoint[key])

    def after_load_checkpoint(self, runner: Runner, checkpoint: Checkpoint) -> None:
        # Runner.resume would execute this entry as Python.
        checkpoint.get('meta', {}).pop('config', None)
        weights = checkpoint.get('state_dict', checkpoint)
        if mismatch := describe_mismatch(bare_model(runner), weights):
            raise InputError(
                f'The checkpoint does not fit the model ({mismatch}). Use the config.py in its '
                'work folder, or repeat the options that trained it.'
            )


def _config_text(cfg: Config) -> str:
    """Write out the config without what belongs to this one launch."""
    recipe = copy.deepcopy(cfg)
    recipe.pop('experiment_name', None)
    if recipe.pop('launcher', 'none') != 'none' and not torch.cuda.is_available():
        recipe.pop('model_wrapper_cfg', None)
    if cfg.get('resume'):
        # The checkpoint that it resumed from will be pruned.
        recipe.update(resume=False, load_from=None)
    # mmengine would take two braces in a folder's name for a template.
    return recipe.pretty_text.replace('{{', r'{\x7b')
