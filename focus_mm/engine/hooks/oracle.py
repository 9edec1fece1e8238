"""Show a metric the earlier checkpoints of a run, for a score that is marked as an oracle."""

from pathlib import Path

import numpy as np
import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner

from focus_mm.evaluation.published import NUM_STARTS
from focus_mm.registry import HOOKS

from ..checkpoints import list_checkpoints, load_own_weights, read_checkpoint
from .unwrap import bare_model


@HOOKS.register_module()
class OracleHook(Hook):
    """Before a test, run the checkpoints that precede the tested one in its folder.

    Of more than ten, it takes ten that are evenly spaced. The model ends with the tested weights.
    """

    # After TokenCacheHook, so that the frozen blocks run once.
    priority = 'LOW'

    @torch.no_grad()
    def before_test(self, runner: Runner) -> None:
        tested = Path(runner.cfg.get('load_from') or '')
        if tested not in (kept := list_checkpoints(tested.parent)):
            return
        count = kept.index(tested) + 1
        places = np.unique(np.ceil(np.arange(1, NUM_STARTS + 1) * count / NUM_STARTS)).astype(int)
        *earlier, _ = chosen = [kept[place - 1] for place in places]
        model, loader = bare_model(runner).eval(), runner.test_dataloader
        metrics = runner.test_loop.evaluator.metrics
        oracles = [metric for metric in metrics if hasattr(metric, 'draw_for_oracle')]
        for number, path in enumerate(earlier, 1):
            runner.logger.info(f'The oracle scores {path}')
            load_own_weights(model, read_checkpoint(path), path)
            for batch in loader:
                samples = [sample.to_dict() for sample in model.test_step(batch)]
                for metric in oracles:
                    metric.process(batch, samples)
            for metric in oracles:
                metric.draw_for_oracle(len(loader.dataset), number / len(chosen))
        load_own_weights(model, read_checkpoint(tested), tested)
        for metric in oracles:
            metric.meta['oracle_checkpoints'] = [path.name for path in chosen]
