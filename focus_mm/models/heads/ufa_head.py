"""FoCUS's training objective."""

from collections.abc import Mapping, Sequence
from functools import partial

import torch
from mmpretrain.structures import DataSample
from torch import Tensor

from focus_mm.errors import check_choice
from focus_mm.registry import MODELS

from ..losses import (
    energy_hinge,
    gather_batch,
    info_nce,
    mean_entropy,
    prototype_contrastive,
    sup_con,
)
from .class_statistics import ClassStatistics
from .cosine_head import CosineClsHead
from .objective import Objective, joint_labels
from .outliers import far_outliers, mixed_outliers, tail_outliers

PAPER_WEIGHTS = dict(nce=0.65, supcon=0.35, ce=1.0, energy=0.5, entropy=0.5)


@MODELS.register_module()
class UFAHead(CosineClsHead):
    """Contrastive losses, cross-entropy and uncertainty-aware feature augmentation (Eq. 18).

    Each term is returned, weighted, as ``loss_<name>``. InfoNCE needs two views and is skipped
    with one.

    Args:
        num_classes: The number of known classes.
        in_channels: The width of the embedding.
        init_scale: gamma at the start.
        loss_weights: Changes to the paper's weights of ``nce``, ``supcon``, ``ce``, ``energy``
            and ``entropy``. APL's ``all_min`` and ``diversity`` are off unless given a weight.
        supcon: ``pairs`` contrasts samples with each other; ``prototypes`` is Eq. 21.
        nce_temperature: tau of Eq. 22.
        supcon_temperature: tau of Eq. 21.
        energy_temperature: tau of Eq. 9 and 11.
        margin: m of Eq. 10.
        num_outliers: Synthetic outliers a batch, shared equally by the samplers.
        samplers: Any of ``tail``, ``mix`` and ``far``.
        decay: alpha of Eq. 7.
        tail_inflation: beta of the tail sampler.
        mix_size: k of the mixing sampler.
        mix_noise: sigma of the mixing sampler.
    """

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        init_scale: float = 10.0,
        loss_weights: Mapping[str, float] | None = None,
        supcon: str = 'pairs',
        nce_temperature: float = 0.7,
        supcon_temperature: float = 0.07,
        energy_temperature: float = 1.0,
        margin: float = 5.0,
        num_outliers: int = 64,
        samplers: Sequence[str] = ('tail', 'mix', 'far'),
        decay: float = 0.9,
        tail_inflation: float = 2.0,
        mix_size: int = 2,
        mix_noise: float = 0.01,
    ) -> None:
        super().__init__(num_classes, in_channels, init_scale)
        samplers = [samplers] if isinstance(samplers, str) else samplers
        available = {
            'tail': partial(tail_outliers, inflation=tail_inflation),
            'mix': partial(mixed_outliers, size=mix_size, noise=mix_noise),
            'far': partial(far_outliers),
        }
        self.samplers = [available[check_choice('sampler', name, available)] for name in samplers]
        self.objective = Objective(PAPER_WEIGHTS, loss_weights)
        self.supcon = check_choice('supcon', supcon, ['pairs', 'prototypes'])
        self.nce_temperature = nce_temperature
        self.supcon_temperature = supcon_temperature
        self.energy_temperature = energy_temperature
        self.margin = margin
        self.num_outliers = num_outliers
        self.statistics = ClassStatistics(num_classes, in_channels, decay)

    def loss(self, feats: Sequence[Tensor], data_samples: list[DataSample]) -> dict[str, Tensor]:
        # All processes then see one batch: the same negatives, and the same statistics.
        z = gather_batch(self.views(feats))
        labels = joint_labels(z.device, data_samples)
        with torch.autocast(z.device.type, enabled=False):
            terms = self.contrastive_terms(z, labels)
            terms['ce'] = super().loss(feats, data_samples)['loss_ce']
            if self.training:
                self.statistics.update(z.flatten(0, 1), labels.repeat_interleave(z.shape[1]))
            terms |= self.outlier_terms()
            return self.objective(terms, feats, labels)

    def contrastive_terms(self, z: Tensor, labels: Tensor) -> dict[str, Tensor]:
        terms = {'nce': info_nce(z, self.nce_temperature)} if z.shape[1] > 1 else {}
        if self.supcon == 'pairs':
            terms['supcon'] = sup_con(z, labels, self.supcon_temperature)
        else:
            # Copied, because the statistics move before the backward pass.
            means, seen = self.statistics.mean.clone(), self.statistics.seen.clone()
            terms['supcon'] = prototype_contrastive(z, labels, means, seen, self.supcon_temperature)
        return terms

    def outlier_terms(self) -> dict[str, Tensor]:
        """Return the two terms of Eq. 12, unweighted."""
        if not (self.samplers and self.num_outliers):
            return {}
        logits = self.classify(self.sample_outliers())
        return {
            'energy': energy_hinge(logits, self.margin, self.energy_temperature),
            'entropy': -mean_entropy(logits, self.energy_temperature),
        }

    def sample_outliers(self) -> Tensor:
        share, remainder = divmod(self.num_outliers, len(self.samplers))
        return torch.cat(
            [
                sampler(self.statistics, share + (index < remainder))
                for index, sampler in enumerate(self.samplers)
            ]
        )
