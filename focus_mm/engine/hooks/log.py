"""Read the losses back from the device only when they are printed."""

from typing import Any

import torch
from mmengine.hooks import LoggerHook, RuntimeInfoHook
from mmengine.runner import Runner
from torch import Tensor

from focus_mm.registry import HOOKS

from .unwrap import hooks_of


@HOOKS.register_module()
class DeferredLogHook(RuntimeInfoHook):
    """Record the values that ``RuntimeInfoHook`` does, without waiting for a GPU in each step."""

    def __init__(self) -> None:
        self.pending: list[tuple[str, Tensor]] = []

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        values = getattr(runner.optim_wrapper, 'log_vars', {}) | (outputs or {})
        self.pending += [(name, torch.as_tensor(value).detach()) for name, value in values.items()]
        if is_logged_step(runner, batch_idx):
            for name, value in self.pending:
                runner.message_hub.update_scalar(f'train/{name}', value)
            self.pending.clear()


def is_logged_step(runner: Runner, batch_idx: int) -> bool:
    """Tell whether this step is printed, or ends an epoch."""
    intervals = [hook.interval for hook in hooks_of(runner, LoggerHook)]
    return any((batch_idx + 1) % each == 0 for each in (*intervals, len(runner.train_dataloader)))
