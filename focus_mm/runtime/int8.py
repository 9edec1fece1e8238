"""Mark a network's linear layers for 8-bit integers, as far as its output bears that."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, interpolate, linear

# The share of the layers, from the first, that keep their precision in each attempt. The first
# layers of some networks tell the patches of a nearly blank drawing apart by very little.
SPARED = 0, 1 / 4
MAX_ERROR = 0.015
# A layer that sees fewer rows an input than this takes too little time to matter.
FEWEST_TOKENS = 4


class Int8Linear(nn.Module):
    """A linear layer whose product is in integers once it is converted. Torch only simulates that.

    Each token has a scale of its own, so no image affects another and no range can be exceeded.
    Channels that are always large would take up the scale, so their excess is moved into the
    weights (SmoothQuant, Xiao et al., 2023).

    Args:
        layer: The layer to stand in for.
        inputs: (M, D) typical inputs.
    """

    centre: Tensor
    levelling: Tensor
    bias: Tensor
    # open_clip reads this of a layer that has no weight.
    int8_original_dtype = torch.float32

    def __init__(self, layer: nn.Linear, inputs: Tensor) -> None:
        super().__init__()
        # What follows an activation is mostly zero, and its mean is that of a few huge values.
        centre = inputs.mean(0) * (layer.in_features <= layer.out_features)
        sizes, uses = ((each.square().mean(0).sqrt()) for each in (inputs - centre, layer.weight))
        sizes = sizes.clamp(min=sizes.median() / 2 + 1e-8)
        levelling = (uses.clamp(min=uses.median() / 10 + 1e-8) / sizes).sqrt()
        weight = layer.weight / levelling
        self.register_buffer('centre', centre)
        self.register_buffer('levelling', levelling / levelling.median())
        self.product: nn.Module = RoundedProduct(weight * levelling.median())
        self.register_buffer('bias', linear(centre, layer.weight, layer.bias))

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens * self.levelling - self.centre * self.levelling
        scale = torch.maximum(tokens.amax(-1, True), -tokens.amin(-1, True)) + 1e-6
        return self.product(tokens * (1 / scale)) * scale + self.bias


class RoundedProduct(nn.Module):
    """Multiply tokens within [-1, 1] by (E, D) weights, both rounded to 8 bits."""

    weight: Tensor
    steps: Tensor

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        reach = weight.abs().amax(1)
        if not torch.cpu._is_vnni_supported():
            # AVX2 adds two neighbouring products in 16 bits, so their weights' sum must fit too.
            reach = reach.maximum((weight + weight.roll(1, 1)).abs().amax(1))
        self.register_buffer('weight', weight)
        self.register_buffer('steps', reach.clamp(min=1e-6) / 127)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = torch.fake_quantize_per_tensor_affine(tokens, 1 / 127, 128, 0, 255)
        zeros = torch.zeros(len(self.steps), dtype=torch.int32)
        weight = torch.fake_quantize_per_channel_affine(
            self.weight, self.steps, zeros, 0, -127, 127
        )
        return linear(tokens, weight)


class OnnxProduct(nn.Module):
    """A ``RoundedProduct`` in the operations of ONNX Runtime. It can only be exported."""

    weight: Tensor
    steps: Tensor

    def __init__(self, product: RoundedProduct) -> None:
        super().__init__()
        integers = (product.weight.T / product.steps).round().to(torch.int8)
        self.register_buffer('weight', integers.contiguous())
        self.register_buffer('steps', product.steps)

    def forward(self, tokens: Tensor) -> Tensor:
        step, zero = torch.tensor(1 / 127), torch.tensor(128, dtype=torch.uint8)
        rounded = torch.onnx.ops.symbolic(
            'QuantizeLinear', (tokens, step, zero), dtype=torch.uint8, shape=tokens.shape
        )
        return torch.onnx.ops.symbolic(
            'com.microsoft::MatMulIntegerToFloat',
            (rounded, self.weight, step, self.steps, zero),
            dtype=torch.float32,
            shape=(*tokens.shape[:-1], len(self.steps)),
            version=1,
        )


class Int8Embedding(nn.Module):
    """A table of token vectors in a quarter of the bytes, so that it loads in a moment."""

    rows: Tensor
    steps: Tensor

    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        steps = table.weight.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
        self.register_buffer('rows', (table.weight / steps).round_().to(torch.int8))
        self.register_buffer('steps', steps)

    def forward(self, ids: Tensor) -> Tensor:
        return self.rows[ids].float() * self.steps[ids]


def use_onnx_products_(network: nn.Module) -> None:
    for name, module in list(network.named_modules()):
        if isinstance(module, RoundedProduct):
            network.set_submodule(name, OnnxProduct(module))


def quantise_tables_(network: nn.Module) -> None:
    for name, module in list(network.named_modules()):
        if type(module) is nn.Embedding:
            network.set_submodule(name, Int8Embedding(module))


@torch.no_grad()
def quantise_if_harmless_(network: nn.Module, probes: Tensor) -> None:
    """Put in as many ``Int8Linear`` as leave the outputs for ``probes`` all but unchanged."""
    stand_ins: dict[nn.Module, nn.Module] = {}

    def calibrate(layer: Any, arguments: tuple[Tensor, ...]) -> None:
        if len(inputs := arguments[0].flatten(0, -2)) >= FEWEST_TOKENS * len(probes):
            stand_ins[layer] = Int8Linear(layer, inputs)

    names: dict[nn.Module, str] = {
        layer: name for name, layer in network.named_modules() if isinstance(layer, nn.Linear)
    }
    hooks = [layer.register_forward_pre_hook(calibrate) for layer in names]
    exact = network(probes).flatten(1)
    for hook in hooks:
        hook.remove()
    for share in (*SPARED, 1):
        for place, (layer, stand_in) in enumerate(stand_ins.items()):
            is_spared = place < share * len(stand_ins)
            network.set_submodule(names[layer], layer if is_spared else stand_in)
        if share < 1 and stand_ins:
            rough = network(probes).flatten(1)
            error = 1 - cosine_similarity(rough - exact.mean(0), exact - exact.mean(0))
            if error.mean() <= MAX_ERROR:
                return


def probe_images(height: int, width: int) -> Tensor:
    """Return (8, H, W, 3) uint8 stand-ins for photographs and line drawings, always the same."""
    random, images = torch.Generator().manual_seed(0), []
    for cells in (3, 6, 12, 48):
        blobs = interpolate(
            torch.rand(2, 3, cells, cells, generator=random), (height, width), mode='bicubic'
        )
        grain = torch.rand(3, height, width, generator=random)
        contours = (blobs[1, :1] - 0.6).abs() < cells / 1000
        images += [0.9 * blobs[0] + 0.1 * grain, 1 - contours.float().expand(3, -1, -1)]
    return (255 * torch.stack(images).clamp(0, 1)).byte().permute(0, 2, 3, 1).contiguous()
