"""The granularity transition layers."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from focus_mm.models.records import Features, Tokens
from focus_mm.registry import MODELS

from .backbone import Branches


@MODELS.register_module()
class GranularityNeck(nn.Module):
    """Give each of G levels a feature map of its own: a 1x1 convolution, batch norm and ReLU.

    In its ``Features``, ``parts`` holds these maps as (B, G, M, D), the finest first, and ``part``
    is the finest one pooled. Outside training only that level is computed.

    Args:
        in_channels: The backbone's width.
        num_levels: G.
        out_channels: D. By default, the backbone's width.
    """

    needs_patches = True
    normalises_joint_batch = True

    def __init__(self, in_channels: int, num_levels: int, out_channels: int | None = None) -> None:
        super().__init__()
        self.out_channels = out_channels or in_channels
        self.transitions = nn.ModuleList(
            Transition(in_channels, self.out_channels) for _ in range(num_levels)
        )

    def forward(self, inputs: Tokens | Sequence[Tensor]) -> Features:
        """Take a ``Backbone``'s tokens, ``Branches``, or the stages of a stock backbone."""
        if isinstance(inputs, Tokens):
            assert inputs.patches is not None
            fine, coarse, cls = inputs.patches, inputs.patches, inputs.cls
        else:
            fine = by_position(inputs[-1])
            coarse = by_position(inputs.coarse) if isinstance(inputs, Branches) else fine
            cls = fine.mean(1)
        finest, *coarser = self.transitions
        maps = [finest(fine), *(layer(coarse) for layer in coarser if self.training)]
        part = maps[0].mean(1)
        return Features(cls, part, torch.stack(maps, dim=1), None, normalize(part, dim=-1))


class Transition(nn.Module):
    """One level's layer, from (B, M, C) to (B, M, D)."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(in_channels, out_channels)
        self.norm = nn.BatchNorm1d(out_channels)
        nn.init.xavier_uniform_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)

    def forward(self, positions: Tensor) -> Tensor:
        features = self.linear(positions)
        return self.norm(features.flatten(0, 1)).relu().view_as(features)


def by_position(feature_map: Tensor) -> Tensor:
    """Turn (B, C, H, W) into (B, M, C)."""
    return feature_map.flatten(2).mT
