"""Run the frozen blocks in 8 bits, where a run is large enough to repay their conversion."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from focus_mm.models import CategoryDiscoverer
from focus_mm.registry import HOOKS
from focus_mm.utils.processes import from_all_processes

from ..fast_prefix import speed_up_prefix
from .unwrap import bare_model


@HOOKS.register_module()
class FastPrefixHook(Hook):
    """Give the backbone a stand-in for its frozen blocks, in the modes that ``model.amp`` allows.

    The choice follows from the size of the whole run, and not from what is left of it or what the
    cache holds. So a resumed or repeated run computes the same tokens.

    Args:
        min_views: How many must pass through the frozen blocks.
    """

    # Before TokenCacheHook, which it serves.
    priority = 'HIGH'

    def __init__(self, min_views: int = 500) -> None:
        self.min_views = min_views

    def before_train(self, runner: Runner) -> None:
        loader = runner.train_dataloader
        batch = (loader.batch_size or 1) * runner.world_size
        fresh = runner.max_iters * batch * getattr(loader.sampler, 'num_views', 1)
        banked = len(getattr(loader.sampler, 'bank', ())) * len(loader.dataset)
        self._prepare(runner, banked or fresh, training=True)

    def before_val(self, runner: Runner) -> None:
        self._prepare(runner, _test_views(runner.val_dataloader), training=False)

    def before_test(self, runner: Runner) -> None:
        self._prepare(runner, _test_views(runner.test_dataloader), training=False)

    def _prepare(self, runner: Runner, num_views: int, training: bool) -> None:
        model: Any = bare_model(runner)
        if not (isinstance(model, CategoryDiscoverer) and model.may_be_rough(training)):
            return
        if num_views < self.min_views or model.backbone.stand_in:
            return
        speed_up_prefix(model)
        # Processes that share a token cache must agree on what is in it.
        if not all(from_all_processes(bool(model.backbone.stand_in))):
            model.backbone.stand_in = None
        if model.backbone.stand_in:
            runner.logger.info('The frozen blocks run as a converted network.')


def _test_views(loader: Any) -> int:
    return len(loader.dataset) * getattr(loader.dataset, 'test_views', 1)
