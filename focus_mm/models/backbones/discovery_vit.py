"""mmpretrain's ViT, cut into a frozen prefix and a trained tail."""

from typing import Any

import torch
from mmpretrain.models import VisionTransformer
from torch import Tensor, nn

from focus_mm.registry import MODELS
from focus_mm.utils.errors import InputError
from focus_mm.utils.state_dicts import describe_mismatch

from ..precision import has_native_int8, quantise_
from ..records import Tokens
from .attention import attend, class_attention, run_for_class_token
from .timm_weights import BEAR_INT8, read_timm_weights

_CPU_CHUNK = 2100
"""So many tokens' activations stay in a CPU's cache from one operation to the next."""


@MODELS.register_module()
class DiscoveryViT(VisionTransformer):
    """A ViT that gives its class token, patch tokens and last class attention.

    Args:
        pretrained: A timm model name, or a file or folder of timm's weights. They load here and
            not in ``init_weights``, which ``Runner.test`` never calls.
        trained_blocks: How many of the last blocks train. The rest is frozen, final norm included.
        **vit_args: For ``VisionTransformer``: ``arch``, ``img_size``, ``patch_size`` and so on.
    """

    def __init__(
        self, pretrained: str | None = None, trained_blocks: int = 1, **vit_args: Any
    ) -> None:
        super().__init__(**vit_args)
        if not 1 <= trained_blocks <= self.num_layers:
            raise InputError(f'trained_blocks is {trained_blocks}; use 1 to {self.num_layers}.')
        self.num_frozen = self.num_layers - trained_blocks
        self.pretrained = pretrained
        if pretrained:
            weights = read_timm_weights(pretrained, self.patch_resolution)
            if mismatch := describe_mismatch(self, weights):
                raise InputError(
                    f'{pretrained} does not fit the backbone ({mismatch}). '
                    'Set its arch and patch_size to match.'
                )
            self.load_state_dict(weights)
        for block in self.layers:
            block.attn.scaled_dot_product_attention = attend
        self.requires_grad_(False)
        for block in self.tail_blocks:
            block.requires_grad_(True)

    @property
    def prefix_blocks(self) -> list[Any]:
        return list(self.layers)[: self.num_frozen]

    @property
    def tail_blocks(self) -> list[nn.Module]:
        return list(self.layers)[self.num_frozen :]

    def init_weights(self) -> None:
        if not self.pretrained:
            super().init_weights()

    def train(self, mode: bool = True) -> 'DiscoveryViT':
        """Keep dropout and drop-path off in the prefix, whose output may be cached."""
        super().train(False)
        self.training = mode
        for block in self.tail_blocks:
            block.train(mode)
        return self

    def prefix_state(self) -> dict[str, Tensor]:
        """Return the weights on which ``prefix`` depends."""
        tail = tuple(f'layers.{index}.' for index in range(self.num_frozen, self.num_layers))
        return {key: value for key, value in self.state_dict().items() if not key.startswith(tail)}

    def quantise_prefix_if_harmless(self) -> None:
        """Run the frozen blocks in int8 from now on, if that is faster and the weights bear it."""
        is_harmless = str(self.pretrained).removeprefix('timm/') in BEAR_INT8
        if is_harmless and has_native_int8(self.pos_embed.device):
            for block in self.prefix_blocks:
                quantise_(block)

    def compile_prefix(self, backend: str) -> None:
        """Compile the frozen blocks. They are alike, so they share one compilation."""
        for block in self.prefix_blocks:
            # Drop-path is off here, but its test of a numpy value would break the graph.
            block.attn.out_drop = block.ffn.dropout_layer = nn.Identity()
            block.compile(backend=backend)

    @torch.no_grad()
    def prefix(self, images: Tensor) -> Tensor:
        """Turn (B, 3, H, W) normalised images into the (B, 1 + N, D) tokens entering the tail."""
        if tuple(images.shape[-2:]) != self.img_size:
            raise InputError(
                f'The images are {tuple(images.shape[-2:])} but the backbone takes '
                f'{self.img_size}. Set its img_size to match.'
            )
        return torch.cat([self.run_prefix(chunk) for chunk in self._in_chunks(images)])

    def run_prefix(self, images: Tensor) -> Tensor:
        """Do the work of ``prefix``, with a gradient to the images if they ask for one."""
        patches, _ = self.patch_embed(images)
        tokens = torch.cat([self.cls_token.expand(len(patches), -1, -1), patches], dim=1)
        tokens = self.pre_norm(tokens + self.pos_embed)
        for block in self.prefix_blocks:
            tokens = block(tokens)
        return tokens

    def tail(
        self, tokens: Tensor, with_patches: bool = True, blocks: list[nn.Module] | None = None
    ) -> Tokens:
        """Run the trained blocks and the final norm.

        Args:
            tokens: (B, 1 + N, D), from ``prefix``.
            with_patches: False spares the last block nearly all its work on the patches.
            blocks: Stand-ins for the trained blocks, such as their pretrained copies.
        """
        blocks = blocks or self.tail_blocks
        if not with_patches:
            for block in blocks[:-1]:
                tokens = block(tokens.float())
            cls, attention = run_for_class_token(blocks[-1], tokens)
            return Tokens(None, attention[..., 1:].detach(), self.ln1(cls[:, 0]))
        outputs = [self._run_in_full(blocks, chunk) for chunk in self._in_chunks(tokens)]
        return Tokens(*map(torch.cat, zip(*outputs, strict=True)))

    def _run_in_full(self, blocks: list[nn.Module], tokens: Tensor) -> Tokens:
        tokens = tokens.float()
        for block in blocks[:-1]:
            tokens = block(tokens)
        with torch.no_grad():
            attention, _ = class_attention(blocks[-1], tokens)
        cls, patches = self.ln1(blocks[-1](tokens)).split([1, tokens.shape[1] - 1], dim=1)
        return Tokens(patches, attention[..., 1:], cls[:, 0])

    def forward(self, images: Tensor) -> Tokens:
        return self.tail(self.prefix(images))

    def _in_chunks(self, batch: Tensor) -> tuple[Tensor, ...]:
        if batch.device.type != 'cpu':
            return (batch,)
        return batch.split(max(1, _CPU_CHUNK // self.pos_embed.shape[1]))
