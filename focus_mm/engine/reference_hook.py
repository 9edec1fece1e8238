"""Store the known classes' embeddings in the finished checkpoint."""

import copy

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from tqdm import tqdm

from focus_mm.registry import HOOKS

from .checkpoints import Checkpoint
from .runners import bare_model
from .token_cache_hook import TokenCacheHook


@HOOKS.register_module()
class ReferenceHook(Hook):
    """After the last epoch, embed the reference images, so that the checkpoint can name clusters."""

    def __init__(self) -> None:
        self.references: dict[str, torch.Tensor] | None = None

    @torch.no_grad()
    def after_train_epoch(self, runner: Runner) -> None:
        model = bare_model(runner)
        if not (self.is_last_train_epoch(runner) and hasattr(model, 'embed')):
            return
        settings = copy.deepcopy(runner.cfg.test_dataloader)
        settings.dataset = dict(
            runner.cfg.train_dataloader.dataset,
            split='references',
            pipeline=settings.dataset.pipeline,
            indices=None,
        )
        # Without a sampler, every process embeds them all and so ends with the same model.
        loader = runner.build_dataloader(dict(settings, sampler=None))
        for hook in runner.hooks:
            if isinstance(hook, TokenCacheHook):
                hook.serve(runner, loader)
        model.eval()
        samples = [
            sample
            for batch in tqdm(loader, 'Embedding references', unit='batch', disable=None)
            for sample in model.test_step(batch)
        ]
        embeddings = torch.stack([sample.embedding for sample in samples])
        labels = torch.cat([sample.gt_label for sample in samples])
        self.references = dict(embeddings=embeddings, labels=labels)

    def before_save_checkpoint(self, runner: Runner, checkpoint: Checkpoint) -> None:
        checkpoint.setdefault('focus_mm', {})['references'] = self.references
