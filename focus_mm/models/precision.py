"""Frozen linear layers in 8-bit integers, for a CPU that has them."""

import torch
from torch import Tensor, nn


def has_native_int8(device: torch.device) -> bool:
    """Tell whether ``Int8Linear`` has a fast kernel."""
    return device.type == 'cpu' and torch.cpu._is_vnni_supported()


class Int8Linear(nn.Module):
    """A frozen linear layer that multiplies 8-bit integers.

    Each token has its own scale. With torch's dynamic quantisation, which has one for the whole
    batch, an image's embedding would depend on the images beside it.
    """

    weight: Tensor
    weight_scale: Tensor
    bias: Tensor

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight, scale = _quantise(layer.weight.detach())
        bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach()
        self.register_buffer('weight', weight)
        self.register_buffer('weight_scale', scale[:, 0])
        self.register_buffer('bias', bias)

    def forward(self, tokens: Tensor) -> Tensor:
        dtype = torch.bfloat16 if torch.is_autocast_enabled('cpu') else torch.float32
        rows, scale = _quantise(tokens.flatten(0, -2))
        product = torch._int_mm(rows, self.weight.T).to(dtype).mul_(scale.to(dtype))
        output = product.mul_(self.weight_scale.to(dtype)).add_(self.bias.to(dtype))
        return output.unflatten(0, tokens.shape[:-1])


def quantise_(module: nn.Module) -> None:
    """Replace each linear layer below ``module`` with an ``Int8Linear``."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, Int8Linear(child))
        else:
            quantise_(child)


def _quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Return (M, D) integers and the (M, 1) step that each row's integers count."""
    # Not 127: the step is rounded in bfloat16, and 128 would wrap around.
    step = rows.abs().amax(-1, keepdim=True).clamp_(min=1e-12) / 126
    return (rows / step).round_().to(torch.int8), step
