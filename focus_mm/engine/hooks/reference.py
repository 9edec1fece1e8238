"""Store the known classes' embeddings in the finished checkpoint."""

import copy
from collections.abc import Iterator
from typing import Any

import torch
from mmengine.dataset import default_collate
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch.utils.data import DataLoader
from tqdm import tqdm

from focus_mm.datasets import ViewDataset
from focus_mm.evaluation.damage import LEAST_KEPT, variety_kept
from focus_mm.models import CategoryDiscoverer
from focus_mm.registry import HOOKS

from ..checkpoints import Checkpoint, scoring_loader, to_plain
from .checkpoint import SafeCheckpointHook
from .token_cache import TokenCacheHook
from .unwrap import bare_model, hooks_of


@HOOKS.register_module()
class ReferenceHook(Hook):
    """After the last epoch, embed the reference images.

    They set the model's blend, if it has one, and let the checkpoint name clusters by itself. If
    the run began with the pretrained weights, they also show whether it has damaged the features.
    """

    def __init__(self) -> None:
        self.references: dict[str, torch.Tensor] | None = None
        self.was_finished = False
        self.pretrained_blocks: list[torch.nn.Module] = []

    def after_load_checkpoint(self, runner: Runner, checkpoint: Checkpoint) -> None:
        self.was_finished = bool(checkpoint.get('focus_mm', {}).get('references'))

    def before_train(self, runner: Runner) -> None:
        """Finish a run that was stopped between its last epoch and its references."""
        if self._applies(runner) and not runner.cfg.get('load_from') and not runner.iter:
            self.pretrained_blocks = copy.deepcopy(bare_model(runner).backbone.tail_blocks)
        if runner.iter >= runner.max_iters and not self.was_finished and self._applies(runner):
            self._embed(runner)
            self._save(runner, runner.epoch)

    def after_train_epoch(self, runner: Runner) -> None:
        if self.is_last_train_epoch(runner) and self._applies(runner):
            # Whatever goes wrong from here on, the last epoch is not lost.
            self._save(runner, runner.epoch + 1)
            self._embed(runner)

    def before_save_checkpoint(self, runner: Runner, checkpoint: Checkpoint) -> None:
        ours = checkpoint.setdefault('focus_mm', {})
        ours['references'] = self.references
        if self._applies(runner):
            ours['test_pipeline'] = to_plain(self._pipeline(runner))

    def _pipeline(self, runner: Runner) -> list[Any]:
        """A config that scores nothing has none of its own."""
        default = dict(type='focus_mm.CenterView', size=bare_model(runner).backbone.img_size[0])
        return scoring_loader(runner.cfg).get('dataset', {}).get('pipeline') or [default]

    def _applies(self, runner: Runner) -> bool:
        has_references = isinstance(runner.train_dataloader.dataset, ViewDataset)
        return has_references and isinstance(bare_model(runner), CategoryDiscoverer)

    def _save(self, runner: Runner, epoch: int) -> None:
        for hook in hooks_of(runner, SafeCheckpointHook):
            hook.save(runner, epoch)

    @torch.no_grad()
    def _embed(self, runner: Runner) -> None:
        model, settings = bare_model(runner), scoring_loader(runner.cfg)
        dataset = runner.train_dataloader.dataset.references(self._pipeline(runner))
        # Without a sampler, every process embeds them all and so ends with the same model.
        loader = DataLoader(
            dataset,
            settings.get('batch_size', 64),
            num_workers=settings.get('num_workers', 0),
            collate_fn=default_collate,
        )
        for hook in hooks_of(runner, TokenCacheHook):
            hook.serve(runner, loader)
        model.eval()
        frozen, blocks = [], [block.eval() for block in self.pretrained_blocks]

        def batches() -> Iterator[dict[str, Any]]:
            for batch in tqdm(loader, 'Embedding references', unit='batch', disable=None):
                tokens = model.tokens_of(**model.data_preprocessor(batch))
                if blocks:
                    frozen.append(model.class_token(tokens[:, 0], blocks).float().cpu())
                yield dict(tokens=tokens, data_samples=batch['data_samples'])

        embeddings, labels = model.embed_references(batches())
        self.references = dict(embeddings=embeddings, labels=labels)
        if frozen:
            kept = variety_kept(torch.cat(frozen).numpy(), embeddings.numpy(), labels.numpy())
            self._report_variety(runner, kept)
        if model.blend:
            self._report_share(runner, model.blend.trained_share)

    def _report_variety(self, runner: Runner, kept: float) -> None:
        runner.logger.info(f'The embedding keeps {kept:.0%} of the variety within the classes.')
        if kept < LEAST_KEPT:
            runner.logger.warning(
                'Training has damaged the features: they tell the known classes apart and little '
                'else, so novel classes will suffer. Test the config without a checkpoint to '
                'compare, and lower optim_wrapper.optimizer.lr or use a focus_plus config.'
            )

    def _report_share(self, runner: Runner, share: float) -> None:
        runner.logger.info(f'The trained feature has a share of {share:.2f} in the embedding.')
        if not share:
            runner.logger.warning(
                'The pretrained backbone seldom confuses the labelled classes, so its features are '
                'used unchanged. Training would only harm the novel classes.'
            )
