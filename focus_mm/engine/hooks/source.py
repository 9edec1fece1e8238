"""Embed the training images for the methods that keep a memory or a clustering of them."""

from collections.abc import Sequence

import torch
from mmengine.dataset import default_collate
from mmengine.dist import all_gather_object
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch.utils.data import DataLoader

from focus_mm.datasets import Draw
from focus_mm.models.heads import Batch
from focus_mm.models.labels import labels_on
from focus_mm.registry import HOOKS
from focus_mm.utils.processes import own_stretch

from .unwrap import bare_model


@HOOKS.register_module()
class SourceHook(Hook):
    """Before each epoch, hand the head's ``read_source`` every training image.

    The head says in how many ``source_views``. What it keeps then follows from the weights and the
    epoch, so a checkpoint need not hold it.
    """

    def before_train_epoch(self, runner: Runner) -> None:
        head, sampler = bare_model(runner).head, runner.train_dataloader.sampler
        if hasattr(head, 'read_source'):
            source = embed_draws(runner, sampler.every_image(runner.epoch, head.source_views))
            with torch.no_grad():
                head.read_source(source)


@torch.no_grad()
def embed_draws(runner: Runner, draws: Sequence[Draw]) -> Batch:
    """Embed augmented training views, and leave the model in evaluation mode.

    The processes share the work, and all get the result.
    """
    model, loader = bare_model(runner), runner.train_dataloader
    batches = DataLoader(
        loader.dataset,
        batch_size=loader.batch_size,
        sampler=own_stretch(draws),
        num_workers=loader.num_workers,
        collate_fn=default_collate,
    )
    # No noise in the layers, but the precision of training, in which a bank's tokens are stored.
    model.eval().training = True
    chunks = []
    for data in batches:
        data = model.data_preprocessor(data, training=True)
        features = model.for_head(model(**data, mode='tensor'))
        labels = labels_on(torch.device('cpu'), data['data_samples'])
        chunks.append((features.cls.cpu(), features.z.cpu(), labels))
    model.eval()
    everyones = [chunk for share in all_gather_object(chunks) for chunk in share]
    device = model.data_preprocessor.device
    return Batch(*(torch.cat(field).to(device) for field in zip(*everyones, strict=True)))
