"""A progress bar in place of the log."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from tqdm import tqdm

from focus_mm.registry import HOOKS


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
