"""GCD (Vaze et al., CVPR 2022)."""

from collections.abc import Mapping
from typing import Any, ClassVar

from torch import Tensor

from focus_mm.models.heads.baseline_head import BaselineHead, Batch, contrastive_terms
from focus_mm.models.losses.similarity import cosines
from focus_mm.registry import MODELS

from .poincare_ball import PoincareBall
from .unit_linear import UnitLinear


@MODELS.register_module()
class GCDHead(BaselineHead):
    """InfoNCE and SupCon after the last layer of DINO's head.

    Args:
        num_classes: The number of known classes.
        in_channels: The width of ``z``.
        width: Of the last layer.
        loss_weights: Changes to the weights of ``nce`` and ``supcon``.
        nce_temperature: Divides the similarity in InfoNCE.
        supcon_temperature: The same in SupCon.
        hyperbolic: Arguments of a ``PoincareBall``, whose similarity then replaces the cosine.
    """

    default_weights: ClassVar = dict(nce=0.65, supcon=0.35)
    takes_unlabelled: ClassVar[bool] = True

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        width: int = 65536,
        loss_weights: Mapping[str, float] | None = None,
        nce_temperature: float = 1.0,
        supcon_temperature: float = 0.07,
        hyperbolic: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(loss_weights)
        self.last_layer = UnitLinear(in_channels, width)
        self.ball = None if hyperbolic is None else PoincareBall(**hyperbolic)
        self.nce_temperature = nce_temperature
        self.supcon_temperature = supcon_temperature

    def similarity(self, batch: Batch) -> Tensor:
        products = self.last_layer.products(batch.z.flatten(0, 1))
        return self.ball.similarity(products) if self.ball else cosines(products)

    def terms(self, batch: Batch) -> dict[str, Tensor]:
        similarity = self.similarity(batch)
        return contrastive_terms(similarity, batch, self.nce_temperature, self.supcon_temperature)
