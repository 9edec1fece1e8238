"""InfoSieve (Rastegar et al., NeurIPS 2023)."""

from collections.abc import Mapping
from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from focus_mm.models.heads.baseline_head import BaselineHead, Batch
from focus_mm.models.hooked import SCHEDULE_HOOK, set_by_hook
from focus_mm.models.losses import pair_contrastive, smoothed_targets
from focus_mm.models.losses.similarity import distances
from focus_mm.registry import MODELS

from .unit_linear import UnitLinear

_HIDDEN_WIDTHS = 128, 128, 128
_STEEPNESS = 0.1, 20.0
"""Of the bits' tanh, at the start and at the end of training."""


@MODELS.register_module()
class InfoSieveHead(BaselineHead):
    """Learn a short binary code for each image, whose leading bits say the most about its class.

    Args:
        num_classes: The number of known classes.
        in_channels: The width of ``z``.
        width: Of the last layer, from which the code is read.
        loss_weights: Changes to the weights of ``nce`` and ``supcon``; of ``code_nce`` and
            ``code_supcon``, the same on the code; of its ``length``; of ``category``, which
            classifies the masked code; and of ``binary_code`` and ``binary_mask``.
        num_bits: The longest code.
        nce_temperature: Divides the similarity in InfoNCE.
        supcon_temperature: The same in SupCon.
        smoothing: The share of InfoNCE's target that is spread over all views.
    """

    default_weights: ClassVar = dict(
        nce=0.65,
        supcon=0.35,
        code_nce=0.65,
        code_supcon=0.35,
        # The authors' 0.1 weighs a sum over 256 views.
        length=25.6,
        category=0.01,
        binary_code=0.01,
        binary_mask=0.01,
    )

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        width: int = 65536,
        loss_weights: Mapping[str, float] | None = None,
        num_bits: int = 40,
        nce_temperature: float = 1.0,
        supcon_temperature: float = 0.07,
        smoothing: float = 0.5,
    ) -> None:
        super().__init__(loss_weights)
        self.last_layer = UnitLinear(in_channels, width)
        self.coder = _perceptron(width, num_bits)
        self.masker = _perceptron(width, num_bits)
        self.categoriser = _perceptron(num_bits, num_classes)
        self.nce_temperature = nce_temperature
        self.supcon_temperature = supcon_temperature
        self.smoothing = smoothing
        self.steepness: float | None = None

    def anneal(self, progress: float) -> None:
        """Harden the bits, and let the later ones count for as much as the first in the end."""
        self.steepness = _STEEPNESS[0] + (_STEEPNESS[1] - _STEEPNESS[0]) * progress
        self.base = 2 - progress

    def encode(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the (M, L) bits, from -1 to 1, and the mask that keeps some, from 0 to 1."""
        steepness = set_by_hook(self.steepness, SCHEDULE_HOOK)
        bits = (steepness * self.coder(outputs)).tanh()
        return bits, ((self.masker(outputs) + 1 / (steepness + 1)).tanh() + 1) / 2

    def terms(self, batch: Batch) -> dict[str, Tensor]:
        outputs = normalize(self.last_layer(batch.z.flatten(0, 1)))
        bits, mask = self.encode(outputs)
        places = torch.arange(bits.shape[1], device=bits.device, dtype=bits.dtype)
        code, similarity = bits * self.base**-places, -distances(outputs @ outputs.T)
        logits = self.categoriser(mask * code)
        classes = batch.view_labels[:, None] == torch.arange(logits.shape[1], device=bits.device)
        terms = dict(
            supcon=self.supcon(similarity, batch),
            code_supcon=self.supcon(_code_similarity(code), batch),
            # Keeping a bit costs twice as much as keeping the one before.
            length=(mask @ normalize(2 ** (places - len(places)), p=1, dim=0)).mean(),
            category=binary_cross_entropy_with_logits(logits, classes.to(logits.dtype)),
            binary_code=(1 - bits.square() + bits.mean(0).square()).mean(),
            binary_mask=(mask * (1 - mask)).square().mean(),
        )
        if batch.num_views > 1:
            terms['nce'] = self.nce(similarity, batch)
            terms['code_nce'] = self.nce(_code_similarity(normalize(bits)), batch)
        return terms

    def supcon(self, similarity: Tensor, batch: Batch) -> Tensor:
        return pair_contrastive(similarity / self.supcon_temperature, batch.same_class)

    def nce(self, similarity: Tensor, batch: Batch) -> Tensor:
        targets = smoothed_targets(batch.same_image, torch.ones_like(similarity), self.smoothing)
        return pair_contrastive(similarity / self.nce_temperature, targets)


def _code_similarity(codes: Tensor) -> Tensor:
    """Return minus the distances, each as a share of all those to the same code."""
    # Codes start out too alike for distances taken from inner products.
    gaps = (codes[:, None] - codes).norm(dim=-1)
    return -gaps / (gaps.sum(0) + 1e-10)


def _perceptron(in_channels: int, out_channels: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for widths in pairwise([in_channels, *_HIDDEN_WIDTHS, out_channels]):
        layer = nn.Linear(*widths)
        nn.init.normal_(layer.weight, std=0.02)
        nn.init.zeros_(layer.bias)
        layers += [layer, nn.GELU()]
    return nn.Sequential(*layers[:-1])
