"""Say which files the datasets left out."""

from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from focus_mm.errors import name_some
from focus_mm.registry import HOOKS
from focus_mm.utils.spreadsheets import as_text, write_table


@HOOKS.register_module()
class ReadableTargetsHook(Hook):
    """Before the first step, list what cannot be used in ``skipped.csv``, beside the run's log."""

    def before_train(self, runner: Runner) -> None:
        self._list(runner, runner.train_loop, runner.val_loop)

    def before_test(self, runner: Runner) -> None:
        self._list(runner, runner.test_loop)

    @master_only
    def _list(self, runner: Runner, *loops: Any) -> None:
        skipped: dict[Path, str] = {}
        for loop in filter(None, loops):
            skipped |= getattr(loop.dataloader.dataset, 'skipped', {})
        if not skipped:
            return
        file = Path(runner.log_dir, 'skipped.csv')
        rows = ((as_text(str(path), './'), as_text(why, "'")) for path, why in skipped.items())
        write_table(file, ['path', 'reason'], rows)
        named = name_some([f'{path} ({why})' for path, why in skipped.items()])
        runner.logger.warning(f'Going on without {named}. All are listed in {file}.')
