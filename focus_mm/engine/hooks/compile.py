"""Compile the frozen blocks for a long run."""

from collections.abc import Sequence

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner

from focus_mm.registry import HOOKS

from .token_cache import CachedTokens
from .unwrap import bare_model


@HOOKS.register_module()
class CompileHook(Hook):
    """Pass each frozen block through ``torch.compile``, where the run is long enough to repay it.

    The names of the weights do not change.

    Args:
        min_images: How many a process must still train on.
        devices: The kinds of device on which to compile: ``cuda``, ``cpu`` or both.
        backend: Of ``torch.compile``.
    """

    priority = 'LOW'

    def __init__(
        self,
        min_images: int = 100_000,
        devices: Sequence[str] = ('cuda',),
        backend: str = 'inductor',
    ) -> None:
        self.min_images = min_images
        self.devices = devices
        self.backend = backend

    def before_train(self, runner: Runner) -> None:
        model, loader = bare_model(runner), runner.train_dataloader
        compile_prefix = getattr(getattr(model, 'backbone', None), 'compile_prefix', None)
        device = next(model.parameters()).device.type
        num_images = (runner.max_iters - runner.iter) * (loader.batch_size or 1)
        reads_tokens = isinstance(getattr(loader.dataset, 'cache', None), CachedTokens)
        pays = num_images >= self.min_images and device in self.devices and not reads_tokens
        if not (compile_prefix and pays):
            return
        try:
            torch.compile(lambda x: x + 1, backend=self.backend)(torch.ones(2, device=device))
        # It may lack a C compiler, Python's headers, Triton, or support for this GPU.
        except Exception as error:
            cause = str(error).strip().partition('\n')[0]
            runner.logger.warning(f'Not compiling, since torch.compile fails here: {cause}')
            return
        runner.logger.info('Compiling the frozen blocks; the first step will be slow.')
        compile_prefix(self.backend)
