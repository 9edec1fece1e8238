"""SimGCD (Wen et al., ICCV 2023)."""

import math
from collections.abc import Mapping
from typing import ClassVar

from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from focus_mm.datasets.view_dataset import UNLABELLED
from focus_mm.models.heads.baseline_head import BaselineHead, Batch, contrastive_terms
from focus_mm.models.hooked import SCHEDULE_HOOK, set_by_hook
from focus_mm.models.losses import entropy, other_rows
from focus_mm.models.records import Features
from focus_mm.registry import MODELS

from .unit_linear import UnitLinear


@MODELS.register_module()
class SimGCDHead(BaselineHead):
    """GCD's terms on ``z``, and a self-distilled cosine classifier on the unprojected feature.

    Args:
        num_classes: The number of known classes, which take the first prototypes.
        num_all_classes: The number of prototypes: known and novel classes together.
        in_channels: The width of ``z``.
        token_channels: The backbone's width.
        loss_weights: Changes to the weights of ``nce``, ``supcon``, ``ce``, ``distillation`` and
            ``balance``. The last is 0.65 times the paper's epsilon.
        nce_temperature: Divides the cosine in InfoNCE.
        supcon_temperature: The same in SupCon.
        student_temperature: The same in the classifier.
        teacher_temperature: The same in its targets, at the start and after the warm-up.
        warm_up: The share of the run that this takes.
    """

    default_weights: ClassVar = dict(
        nce=0.65, supcon=0.35, ce=0.35, distillation=0.65, balance=0.65
    )
    takes_unlabelled: ClassVar[bool] = True

    def __init__(
        self,
        num_classes: int,
        num_all_classes: int,
        in_channels: int,
        token_channels: int,
        loss_weights: Mapping[str, float] | None = None,
        nce_temperature: float = 1.0,
        supcon_temperature: float = 0.07,
        student_temperature: float = 0.1,
        teacher_temperature: tuple[float, float] = (0.07, 0.04),
        warm_up: float = 0.15,
    ) -> None:
        super().__init__(loss_weights)
        self.num_classes = num_classes
        self.prototypes = UnitLinear(token_channels, num_all_classes)
        self.temperatures = nce_temperature, supcon_temperature
        self.student_temperature = student_temperature
        self.teacher_range = teacher_temperature
        self.teacher_temperature: float | None = None
        self.warm_up = warm_up

    def anneal(self, progress: float) -> None:
        start, end = self.teacher_range
        done = progress / self.warm_up if progress < self.warm_up else 1
        self.teacher_temperature = start + (end - start) * done

    def classify(self, feature: Tensor) -> Tensor:
        """Turn (..., D) features into the student's logits over all classes."""
        return self.prototypes(normalize(feature, dim=-1)) / self.student_temperature

    def known_logits(self, feats: Features) -> Tensor:
        return self.classify(feats.cls)[:, : self.num_classes]

    def assign(self, feats: Features) -> Tensor:
        return self.classify(feats.cls).argmax(-1)

    def terms(self, batch: Batch) -> dict[str, Tensor]:
        z, logits = batch.z.flatten(0, 1), self.classify(batch.feature)
        rows = logits.flatten(0, 1)
        terms = contrastive_terms(z @ z.T, batch, *self.temperatures)
        ce = cross_entropy(rows, batch.view_labels, ignore_index=UNLABELLED, reduction='sum')
        terms['ce'] = ce / batch.is_labelled.sum().clamp(min=1)
        # The logits of the batch's mean prediction.
        terms['balance'] = math.log(rows.shape[1]) - entropy(rows.log_softmax(-1).logsumexp(0))
        if batch.num_views > 1:
            terms['distillation'] = self.distillation(logits)
        return terms

    def distillation(self, logits: Tensor) -> Tensor:
        """Teach each view the sharpened predictions of the others; ``logits`` is (B, V, K)."""
        sharpening = self.student_temperature / set_by_hook(self.teacher_temperature, SCHEDULE_HOOK)
        teachers = (sharpening * logits.detach()).softmax(-1)
        others = other_rows(logits.shape[1], logits.device) / (logits.shape[1] - 1)
        return cross_entropy(logits.flatten(0, 1), (others @ teachers).flatten(0, 1))
