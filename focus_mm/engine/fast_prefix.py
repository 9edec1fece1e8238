"""Let a converted network stand in for a backbone's frozen blocks, on an x86 processor."""

import copy
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from focus_mm.runtime import conversion
from focus_mm.runtime.converted import ConvertedNetwork, converted_file, ensure_converted
from focus_mm.runtime.int8 import probe_images, quantise_if_harmless_

from .fingerprints import frozen_fingerprint

_IMAGES_AT_ONCE = 2


class FastPrefix:
    """Maps (B, 3, H, W) normalised images to (B, L, D) tokens. No image affects another's.

    Attributes:
        key: Changes whenever the tokens would.
    """

    def __init__(self, file: Path) -> None:
        self.file, self.key = file, file.parent.name

    def __call__(self, images: Tensor) -> Tensor:
        return torch.from_numpy(self._network(images.numpy()))

    @cached_property
    def _network(self) -> ConvertedNetwork:
        # Several processes on one machine share the cores out through torch's setting.
        return ConvertedNetwork(self.file, torch.get_num_threads())


def speed_up_prefix(model: Any, may_convert: bool = True) -> None:
    """Give a ``CategoryDiscoverer``'s backbone its ``stand_in``, if this machine can run one."""
    backbone = model.backbone
    if backbone.stand_in or backbone.device.type != 'cpu' or not conversion.fastest_library():
        return
    file = converted_file(f'{frozen_fingerprint(backbone)} {model.data_preprocessor.normalisation}')

    def prepare() -> tuple[nn.Module, Tensor]:
        views = probe_images(*backbone.img_size).permute(0, 3, 1, 2)[:, None].contiguous()
        probes = model.data_preprocessor(dict(inputs=views))['inputs'][:, 0]
        prefix = _Prefix(copy.deepcopy(backbone).eval().requires_grad_(False))
        quantise_if_harmless_(_AsTheTailSees(prefix), probes)
        return prefix, probes[:_IMAGES_AT_ONCE]

    if file and ensure_converted(file, prepare if may_convert else None):
        backbone.stand_in = FastPrefix(file)


class _Prefix(nn.Module):
    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, images: Tensor) -> Tensor:
        return self.backbone.run_prefix(images)


class _AsTheTailSees(nn.Module):
    """Normalise each token, or the few huge ones would hide the errors of all the others."""

    def __init__(self, prefix: nn.Module) -> None:
        super().__init__()
        self.prefix = prefix

    def forward(self, images: Tensor) -> Tensor:
        tokens = self.prefix(images)
        return layer_norm(tokens, tokens.shape[-1:])
