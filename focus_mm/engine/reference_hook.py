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
    """After the last epoch, embed the reference images.

    They set the model's blend, if it has one, and let the checkpoint name clusters by itself.
    """

    def __init__(self) -> None:
        self.references: dict[str, torch.Tensor] | None = None

    @torch.no_grad()
    def after_train_epoch(self, runner: Runner) -> None:
        model = bare_model(runner)
        if not (self.is_last_train_epoch(runner) and hasattr(model, 'embed_references')):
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
        batches = tqdm(loader, 'Embedding references', unit='batch', disable=None)
        embeddings, labels = model.embed_references(batches)
        self.references = dict(embeddings=embeddings, labels=labels)
        if not model.blend:
            return
        share = model.blend.trained_share
        runner.logger.info(f'The trained feature has a share of {share:.2f} in the embedding.')
        if not share:
            runner.logger.warning(
                'The pretrained backbone seldom confuses the labelled classes, so its features are '
                'used unchanged. Training would only harm the novel classes.'
            )

    def before_save_checkpoint(self, runner: Runner, checkpoint: Checkpoint) -> None:
        checkpoint.setdefault('focus_mm', {})['references'] = self.references
