"""HiDISC (Rathore et al., NeurIPS 2025)."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn.functional import normalize

from focus_mm.models.heads.baseline_head import BaselineHead, Batch
from focus_mm.models.losses import gather_batch, pair_contrastive
from focus_mm.models.records import Features
from focus_mm.registry import MODELS

from .poincare_ball import PoincareBall
from .unit_linear import UnitLinear

_EPSILON = 1e-6
_SPREADING_STEPS = 1000


@MODELS.register_module()
class HiDISCHead(BaselineHead):
    """Draw each class to a fixed point on the rim of a Poincare ball, and keep mixtures away.

    Args:
        num_classes: The number of known classes.
        in_channels: The width of ``z``.
        width: The ball's dimension.
        loss_weights: Changes to the weights of ``busemann``, ``nce`` and ``outliers``.
        radius: Of the clip before the map into the ball. Above 1, a point can pass the rim.
        curvature: At the start; it is learnt.
        penalty: phi, which holds embeddings back from the rim.
        nce_temperature: Divides the similarity in InfoNCE.
        margin_quantile: The share of the first batch's mixtures that lie within the margin.
    """

    default_weights: ClassVar = dict(busemann=0.6, nce=0.25, outliers=0.15)
    prototypes: Tensor
    margin: Tensor

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        width: int = 32,
        loss_weights: Mapping[str, float] | None = None,
        radius: float = 1.0,
        curvature: float = 0.05,
        penalty: float = 0.75,
        nce_temperature: float = 0.7,
        margin_quantile: float = 0.8,
    ) -> None:
        super().__init__(loss_weights)
        self.last_layer = UnitLinear(in_channels, width)
        self.ball = PoincareBall(radius, curvature, learn_curvature=True)
        self.penalty = penalty
        self.nce_temperature = nce_temperature
        self.margin_quantile = margin_quantile
        self.register_buffer('prototypes', normalize(torch.randn(num_classes, width)))
        # Until the first batch sets it.
        self.register_buffer('margin', torch.tensor(torch.nan))

    def init_weights(self) -> None:
        """Spread the prototypes, by descent on each one's largest cosine with another."""
        points = self.prototypes.clone().requires_grad_()
        optimiser = torch.optim.SGD([points], lr=0.1, momentum=0.9)
        own = 3 * torch.eye(len(points), device=points.device)
        for _ in range(_SPREADING_STEPS):
            optimiser.zero_grad()
            (points @ points.T - own).amax(1).mean().backward()
            optimiser.step()
            points.data = normalize(points.data)
        self.prototypes.copy_(points.detach())

    def busemann(self, tangents: Tensor, penalty: float = 0.0) -> Tensor:
        """Return the (M, K) Busemann functions of the prototypes at (M, E) tangent vectors."""
        points = self.ball.exp_map(tangents).tanh()
        squares = points.square().sum(1, keepdim=True)
        gaps = (1 + squares - 2 * points @ self.prototypes.T).clamp(min=_EPSILON)
        return gaps.log() - (1 + penalty) * (1 - squares).clamp(min=_EPSILON).log()

    def known_logits(self, feats: Features) -> Tensor:
        return -self.busemann(self.last_layer(feats.z))

    def terms(self, batch: Batch) -> dict[str, Tensor]:
        tangents = self.ball.clip(self.last_layer(batch.z.flatten(0, 1)))
        own = self.busemann(tangents, self.penalty).gather(1, batch.view_labels[:, None])
        terms = dict(busemann=own.mean(), outliers=self.repel_mixtures(tangents))
        if batch.num_views > 1:
            logits = self.ball.similarity(tangents @ tangents.T) / self.nce_temperature
            terms['nce'] = pair_contrastive(logits, batch.same_image)
        return terms

    def repel_mixtures(self, tangents: Tensor) -> Tensor:
        """Mix random pairs in the tangent space, and penalise those close to a prototype."""
        partners = tangents[torch.randperm(len(tangents), device=tangents.device)]
        mixtures = tangents.lerp(partners, torch.rand_like(tangents[:, :1]))
        nearest = self.busemann(mixtures).amin(1)
        # Each process has drawn its own mixtures.
        quantile = gather_batch(nearest.detach()).quantile(self.margin_quantile)
        self.margin.copy_(torch.where(self.margin.isnan(), quantile, self.margin))
        return (self.margin - nearest).relu().mean()
