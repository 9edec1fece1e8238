"""What is left of FSDG or CFSG after training."""

from typing import Any

import torch
from torch import Tensor, nn

from .neck import by_position


class FineBranch(nn.Module):
    """The fine backbone, transition layer and classifier, with the part weights folded in.

    It turns (B, 3, H, W) RGB images in [0, 1] into (B, K) logits.

    Args:
        model: An ``ImageClassifier`` of ``TimmBranches``, ``GranularityNeck`` and
            ``HierarchyHead``.
        classifier: ``plain`` or ``weighted``.
    """

    mean: Tensor
    std: Tensor

    @torch.no_grad()
    def __init__(self, model: Any, classifier: str) -> None:
        super().__init__()
        self.register_buffer('mean', model.data_preprocessor.mean)
        self.register_buffer('std', model.data_preprocessor.std)
        self.backbone = model.backbone.fine
        self.transition = model.neck.transitions[0]
        weight, self.bias = model.head.folded(classifier)
        self.weight = nn.Parameter(weight)
        # torch.export saves weights reliably only in the usual layout.
        self.backbone.to(memory_format=torch.contiguous_format)
        self.eval().requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        positions = by_position(self.backbone((images - self.mean) / self.std))
        return nn.functional.linear(self.transition(positions).mean(1), self.weight, self.bias)
