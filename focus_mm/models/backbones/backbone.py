"""What every backbone of a ``CategoryDiscoverer`` offers."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from focus_mm.errors import InputError

from ..records import Normalisation, Tokens

_CPU_CHUNK = 2100
"""So many tokens' activations stay in a CPU's cache from one operation to the next."""


class Backbone(nn.Module):
    """A stack of blocks, cut into a frozen prefix and a trained tail that can be called apart.

    Nothing outside a backbone names its layers, so a cache or another runtime can stand in for
    ``prefix``. A subclass sets the attributes below, defines ``all_blocks``, ``run_prefix`` and
    ``run_tail``, and calls ``freeze_prefix`` once it is built.

    Attributes:
        embed_dims: D, the width of a token.
        num_tokens: L, the patches and any class or register tokens.
        img_size: The height and width of the images.
        normalisation: What the weights expect of those.
        stand_in: A faster and rougher ``run_prefix``, which the engine may set.
    """

    embed_dims: int
    num_tokens: int
    img_size: tuple[int, int]
    normalisation: Normalisation
    stand_in: Callable[[Tensor], Tensor] | None = None

    @property
    def all_blocks(self) -> list[Any]:
        raise NotImplementedError

    def run_prefix(self, images: Tensor) -> Tensor:
        """Do the work of ``prefix``, with a gradient to the images if they ask for one."""
        raise NotImplementedError

    def run_tail(self, tokens: Tensor, blocks: Sequence[nn.Module]) -> Tokens:
        """Run ``blocks`` and all that follows them on (B, L, D) tokens."""
        raise NotImplementedError

    def freeze_prefix(self, trained_blocks: int) -> None:
        """Let only the last so many blocks train. The final norm and any pool stay frozen."""
        depth = len(self.all_blocks)
        if not 1 <= trained_blocks <= depth:
            raise InputError(f'trained_blocks is {trained_blocks}; use 1 to {depth}.')
        self.num_frozen = depth - trained_blocks
        self.requires_grad_(False)
        for block in self.tail_blocks:
            block.requires_grad_(True)
        self.train(self.training)

    @property
    def prefix_blocks(self) -> list[Any]:
        return self.all_blocks[: self.num_frozen]

    @property
    def tail_blocks(self) -> list[nn.Module]:
        return self.all_blocks[self.num_frozen :]

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def train(self, mode: bool = True) -> Self:
        """Keep dropout and drop-path off in the prefix, whose output may be cached."""
        super().train(False)
        self.training = mode
        for block in self.tail_blocks:
            block.train(mode)
        return self

    def compile_prefix(self, backend: str) -> None:
        """Compile the frozen blocks. They are alike, so they share one compilation."""
        for block in self.prefix_blocks:
            block.compile(backend=backend)

    @torch.no_grad()
    def prefix(self, images: Tensor, rough: bool = False) -> Tensor:
        """Turn (B, 3, H, W) normalised images into the (B, L, D) tokens that enter the tail.

        With ``rough``, the ``stand_in`` does so if there is one.
        """
        if tuple(images.shape[-2:]) != self.img_size:
            raise InputError(
                f'The images are {tuple(images.shape[-2:])} but the backbone takes '
                f'{self.img_size}. Set its img_size to match.'
            )
        if rough and self.stand_in:
            return self.stand_in(images)
        return torch.cat([self.run_prefix(chunk) for chunk in self._in_chunks(images)])

    def tail(
        self, tokens: Tensor, with_patches: bool = True, blocks: Sequence[nn.Module] = ()
    ) -> Tokens:
        """Run the trained blocks and all that follows them.

        Args:
            tokens: (B, L, D), from ``prefix``.
            with_patches: False lets the backbone spare itself its work on the patches.
            blocks: Stand-ins for the trained blocks, such as their pretrained copies.
        """
        blocks = blocks or self.tail_blocks
        outputs = [self.run_tail(chunk.float(), blocks) for chunk in self._in_chunks(tokens)]
        return Tokens(*map(torch.cat, zip(*outputs, strict=True)))

    def forward(self, images: Tensor) -> Tokens:
        return self.tail(self.prefix(images))

    def _in_chunks(self, batch: Tensor) -> tuple[Tensor, ...]:
        if batch.device.type != 'cpu':
            return (batch,)
        return batch.split(max(1, _CPU_CHUNK // self.num_tokens))
