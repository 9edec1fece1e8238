"""One timm network for all levels, or one for the fine level and one for the others."""

import copy
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from focus_mm.models.backbones.timm_models import create_timm_model, normalisation_of
from focus_mm.models.records import Normalisation
from focus_mm.registry import MODELS


class Branches(NamedTuple):
    """Two (B, C, H, W) feature maps. With a single backbone they are the same."""

    coarse: Tensor
    fine: Tensor


@MODELS.register_module()
class TimmBranches(nn.Module):
    """The last feature map of any timm model, from a single or a dual backbone.

    Args:
        model_name: A timm name, such as ``resnet50.tv_in1k``.
        pretrained: True downloads its weights, and a path reads them from a file. They load here
            and not in ``init_weights``, which ``Runner.test`` never calls.
        dual: Give the coarse levels a copy of their own, which runs only in training.
        img_size: The side of the images.
        adapter: Arguments of a ``Conv2d`` after the network, all but ``in_channels``.
    """

    normalises_joint_batch = True

    def __init__(
        self,
        model_name: str,
        pretrained: bool | str | None = True,
        dual: bool = False,
        img_size: int = 224,
        adapter: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        network = FeatureMap(create_timm_model(model_name, pretrained, img_size))
        self.fine = _branch(network, adapter)
        self.coarse = _branch(copy.deepcopy(network), adapter) if dual else None
        self.out_channels = adapter['out_channels'] if adapter else network.model.num_features

    @classmethod
    def normalisation_for(cls, settings: Mapping[str, Any]) -> Normalisation:
        return normalisation_of(settings['model_name'])

    def forward(self, images: Tensor) -> Branches:
        fine = self.fine(images)
        return Branches(self.coarse(images) if self.coarse and self.training else fine, fine)


class FeatureMap(nn.Module):
    """Give a timm model's features as (B, C, H, W), whichever way it lays them out."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> Tensor:
        # Convolutions run faster on this layout, but a Mac's GPU gets batch norm wrong on it.
        layout = torch.contiguous_format if images.is_mps else torch.channels_last
        features = self.model.forward_features(images.contiguous(memory_format=layout))
        if features.ndim == 3:
            patches = features[:, getattr(self.model, 'num_prefix_tokens', 0) :]
            return patches.mT.unflatten(2, (math.isqrt(patches.shape[1]), -1))
        if getattr(self.model, 'output_fmt', None) == 'NHWC':
            return features.permute(0, 3, 1, 2)
        return features


def _branch(network: FeatureMap, adapter: dict[str, Any] | None) -> nn.Sequential:
    branch = nn.Sequential(network)
    if adapter:
        conv: Any = nn.Conv2d(network.model.num_features, **adapter)
        nn.init.xavier_uniform_(conv.weight)
        nn.init.zeros_(conv.bias)
        branch.append(conv)
    return branch.to(memory_format=torch.channels_last)
