"""What happens around each training step."""

import math
import warnings
from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from tqdm import tqdm

from focus_mm.registry import HOOKS
from focus_mm.utils.errors import InputError
from focus_mm.utils.seeds import stable_seed

from .checkpoints import Checkpoint
from .log_hook import is_logged_step


@HOOKS.register_module()
class ScheduleHook(Hook):
    """Derive a step's random numbers, annealed values and learning rate from its number.

    A resumed run then continues exactly. Any module with an ``anneal(progress)`` method is told
    the progress, from 0 at the first step to 1 at the last.
    """

    def after_load_checkpoint(self, runner: Runner, checkpoint: Checkpoint) -> None:
        """Replay the schedulers: their saved state would end at the old ``max_epochs``."""
        if not (runner.cfg.get('resume') and checkpoint.pop('param_schedulers', None)):
            return
        with warnings.catch_warnings():
            warnings.filterwarnings('ignore', message='Detected call of')
            for step in range(1, checkpoint['meta']['iter'] + 1):
                epoch_ends = step % len(runner.train_dataloader) == 0
                for scheduler in runner.param_schedulers or ():
                    if epoch_ends or not scheduler.by_epoch:
                        scheduler.step()
        replayed = runner.optim_wrapper.state_dict()
        checkpoint['optimizer'] = replayed | {'state': checkpoint['optimizer']['state']}

    def before_train(self, runner: Runner) -> None:
        self.annealed = [module for module in runner.model.modules() if hasattr(module, 'anneal')]

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        torch.manual_seed(stable_seed(runner.seed, runner.iter, runner.rank))
        for module in self.annealed:
            module.anneal(runner.iter / max(1, runner.max_iters - 1))


@HOOKS.register_module()
class HealthHook(Hook):
    """Stop on a loss or weight that is not finite, and warn when the embeddings collapse.

    Args:
        min_spread: The variance of a batch's unit embeddings below which they count as collapsed.
    """

    def __init__(self, min_spread: float = 0.02) -> None:
        self.min_spread = min_spread

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        # Reading a value waits for the device. Weights that a bad loss has spoilt stay spoilt.
        if not is_logged_step(runner, batch_idx):
            return
        if not math.isfinite(loss := outputs['loss'].item()):
            raise _diverged(runner, f'The loss became {loss}')
        if not self.end_of_epoch(runner.train_dataloader, batch_idx):
            return
        # The last step may have had a finite loss and a gradient that was not.
        trained = [weight for weight in runner.model.parameters() if weight.requires_grad]
        if not torch.stack([weight.isfinite().all() for weight in trained]).all():
            raise _diverged(runner, 'A weight became nan or inf')
        if 'spread' in outputs and (spread := outputs['spread'].item()) < self.min_spread:
            runner.logger.warning(
                f'The embeddings have collapsed: their variance is {spread:.1e}. '
                'Lower optim_wrapper.optimizer.lr, or set optim_wrapper.clip_grad.max_norm=1.'
            )


@HOOKS.register_module()
class ProgressHook(Hook):
    """Show a bar on a terminal, for runs whose log is turned down."""

    def before_train(self, runner: Runner) -> None:
        self.bar = tqdm(desc='Training', total=runner.max_iters, initial=runner.iter, disable=None)

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        self.bar.update()
        if self.is_last_train_iter(runner):
            self.bar.close()


def _diverged(runner: Runner, what: str) -> InputError:
    return InputError(
        f'{what} in epoch {runner.epoch + 1}; earlier checkpoints are kept. '
        'Lower optim_wrapper.optimizer.lr, or clip the gradient.'
    )
