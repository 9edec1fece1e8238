"""The last layer of DINO's head."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, normalize


class UnitLinear(nn.Linear):
    """A linear layer without bias, whose rows are scaled to unit length."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        return linear(rows, normalize(self.weight))

    def products(self, rows: Tensor) -> Tensor:
        """Return the (M, M) inner products of the outputs for (M, E) rows, without forming them."""
        return self.nested_products(rows, [self.out_features])[0]

    def nested_products(self, rows: Tensor, widths: Sequence[int]) -> list[Tensor]:
        """Do so for the first outputs only, for each of the rising ``widths``. The last is all."""
        blocks = [self.weight]
        if len(widths) > 1:
            blocks = self.weight.split([end - start for start, end in pairwise([0, *widths])])
        return [rows @ gram @ rows.T for gram in accumulate(map(_UnitGram.apply, blocks))]


class _UnitGram(torch.autograd.Function):
    """W^T W for unit rows. Autograd would take one more large product, and several copies of W."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor) -> Tensor:
        lengths = weight.norm(dim=1, keepdim=True)
        units = weight / lengths
        ctx.save_for_backward(units, lengths)
        return units.T @ units

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        units, lengths = ctx.saved_tensors
        pull = units @ (gradient + gradient.T)
        along = torch.linalg.vecdot(pull, units)[:, None]
        return pull.addcmul_(units, along, value=-1).div_(lengths)
