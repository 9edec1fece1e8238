"""Tether's two losses."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from mmpretrain.structures import DataSample
from torch import Tensor

from focus_mm.models.heads.baseline_head import BaselineHead, Batch, labelled_sup_con
from focus_mm.models.hooked import set_by_hook
from focus_mm.models.losses import gather_batch, masked_contrastive
from focus_mm.models.records import Features
from focus_mm.registry import MODELS
from focus_mm.utils.devices import send

from .lesson import Lesson

TEACHER_HOOK = 'focus_mm.TeacherHook'


@MODELS.register_module()
class TetherHead(BaselineHead):
    """Learn the labels by SupCon, while each view ranks the other images as a teacher does.

    The teacher is a frozen network that saw the plain images. The head has no weights.

    Args:
        num_classes: The number of known classes.
        in_channels: The width of ``z``. Without a neck, that is the class token.
        teacher: Whatever ``--backbone`` takes. By default it is the backbone before training.
        loss_weights: Changes to the weights of ``supcon`` and ``tether``.
        temperature: Divides every cosine.
        cluster_share: How much the teacher's clusters count beside its cosines, from 0 to 1. Only
            unlabelled images have clusters.
    """

    default_weights: ClassVar = dict(supcon=1.0, tether=1.0)
    takes_unlabelled: ClassVar[bool] = True
    needs_hooks = (TEACHER_HOOK,)

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        teacher: str | None = None,
        loss_weights: Mapping[str, float] | None = None,
        temperature: float = 0.1,
        cluster_share: float = 0.5,
    ) -> None:
        super().__init__(loss_weights)
        self.teacher = teacher
        self.temperature = temperature
        self.cluster_share = cluster_share
        self.lesson: Lesson | None = None

    def loss(self, feats: Features, data_samples: list[DataSample]) -> dict[str, Tensor]:
        device = feats.z.device
        labels = self.read_labels(device, data_samples)
        batch = Batch(gather_batch(feats.cls), gather_batch(feats.z), labels)
        images = send(torch.tensor([sample.sample_idx for sample in data_samples]), device)
        rows = batch.z.flatten(0, 1)
        logits = rows @ rows.T / self.temperature
        terms = dict(
            supcon=labelled_sup_con(logits, batch),
            tether=self.tether(logits, gather_batch(images).repeat_interleave(batch.num_views)),
        )
        return self.objective(terms, feats, labels)

    def tether(self, logits: Tensor, images: Tensor) -> Tensor:
        """Return the cross-entropy of (M, M) ``logits`` with the teacher's, for (M,) ``images``."""
        lesson = Lesson(*(field[images] for field in set_by_hook(self.lesson, TEACHER_HOOK)))
        others = (lesson.domains[:, None] == lesson.domains) & (images[:, None] != images)
        taught = lesson.likeness(self.cluster_share) / self.temperature
        targets = taught.masked_fill(~others, torch.finfo(taught.dtype).min).softmax(-1)
        return masked_contrastive(logits, targets, others)
