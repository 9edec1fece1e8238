"""The control neck, and the projection that every neck ends with."""

from torch import nn
from torch.nn.functional import normalize

from focus_mm.registry import MODELS

from ..records import Features, Tokens


def projection(in_channels: int, hidden_channels: int, out_channels: int) -> nn.Sequential:
    """Build h of Eq. 6: the three-layer MLP of DINO and GCD."""
    layers = nn.Sequential(
        nn.Linear(in_channels, hidden_channels),
        nn.GELU(),
        nn.Linear(hidden_channels, hidden_channels),
        nn.GELU(),
        nn.Linear(hidden_channels, out_channels),
    )
    for layer in layers:
        if isinstance(layer, nn.Linear):
            nn.init.normal_(layer.weight, std=0.02)
            nn.init.zeros_(layer.bias)
    return layers


@MODELS.register_module()
class ClsNeck(nn.Module):
    """Project the class token and ignore the patches.

    Args:
        in_channels: The backbone's width.
        hidden_channels: The width of the projection.
        out_channels: The width of ``z``.
    """

    needs_patches = False

    def __init__(
        self, in_channels: int, hidden_channels: int = 2048, out_channels: int = 256
    ) -> None:
        super().__init__()
        self.out_channels = out_channels
        self.project = projection(in_channels, hidden_channels, out_channels)

    def forward(self, tokens: Tokens) -> Features:
        z = normalize(self.project(tokens.cls), dim=-1)
        return Features(tokens.cls, part=None, parts=None, assignment=None, z=z)
