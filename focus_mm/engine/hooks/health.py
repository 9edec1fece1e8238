"""Stop a run that has diverged."""

import math
from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner

from focus_mm.errors import InputError
from focus_mm.registry import HOOKS

from .log import is_logged_step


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


def _diverged(runner: Runner, what: str) -> InputError:
    return InputError(
        f'{what} in epoch {runner.epoch + 1}; earlier checkpoints are kept. '
        'Lower optim_wrapper.optimizer.lr, or clip the gradient.'
    )
