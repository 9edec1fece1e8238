"""Any of timm's ViTs as a backbone."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from focus_mm.errors import InputError
from focus_mm.registry import MODELS

from ..records import Normalisation, Tokens
from .backbone import Backbone
from .timm_models import create_timm_model, normalisation_of


@MODELS.register_module()
class TimmViT(Backbone):
    """A ViT of timm's, which may have register tokens, rotary positions, or no class token.

    The network runs its own ``forward_features``, with some of its blocks left out. Its pooled
    output stands for the class token. The attention is that of its attention pool if it has one,
    as SigLIP does, and else the last block's: the class token's, or the mean of all tokens'.

    Args:
        model_name: A timm name, such as ``vit_small_patch14_reg4_dinov2.lvd142m``.
        pretrained: True downloads its weights. Text names a file, or a folder or hub repository
            in timm's or open_clip's format, such as ``timm/ViT-B-16-SigLIP2``.
        img_size: The side of the images.
        trained_blocks: How many of the last blocks train.
        mean: Of each channel, for images in [0, 1]. By default, timm's for ``model_name``.
        std: The same.
        model_args: For ``timm.create_model``, such as ``drop_path_rate``.
    """

    def __init__(
        self,
        model_name: str,
        pretrained: bool | str | None = True,
        img_size: int = 224,
        trained_blocks: int = 1,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        model_args: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.network = create_timm_model(model_name, pretrained, img_size, **model_args or {})
        self.img_size = img_size, img_size
        default = normalisation_of(model_name)
        self.normalisation = Normalisation(list(mean or default.mean), list(std or default.std))
        self._cut(model_name, trained_blocks)

    @property
    def all_blocks(self) -> list[Any]:
        return list(self.network.blocks)

    def run_prefix(self, images: Tensor) -> Tensor:
        return self._with(self.prefix_blocks, norm=nn.Identity()).forward_features(images)

    def run_tail(self, tokens: Tensor, blocks: Sequence[nn.Module]) -> Tokens:
        # One blank image sets the network going, so that each block gets its positions.
        blank = tokens.new_zeros(1, 3, *self.img_size)
        network = self._with([_Give(tokens)] * self.num_frozen + list(blocks))
        if not self.num_frozen:
            network = self._with([_Give(tokens, then=blocks[0]), *blocks[1:]])
        with _LastAttention() as last:
            outputs = network.forward_features(blank)
            pooled = network.forward_head(outputs, pre_logits=True)
        count = network.patch_embed.num_patches
        attention = last.weights(first_query_only=network.global_pool == 'token')
        patches = getattr(network, 'fc_norm', nn.Identity())(outputs[:, -count:])
        return Tokens(patches.float(), attention[..., -count:], pooled.float())

    def _with(self, blocks: Sequence[nn.Module], **layers: nn.Module) -> Any:
        """Return the network with other blocks and layers. It shares the rest, and is not kept."""
        network = copy.copy(self.network)
        network._modules = network._modules | dict(layers, blocks=nn.Sequential(*blocks))
        return network

    def _cut(self, name: str, trained_blocks: int) -> None:
        """Freeze the prefix, and check on one image that the halves make the whole network."""
        refusal = InputError(
            f'{name} is not one stack of attention blocks over a grid of patches, so it cannot be '
            'cut into a frozen and a trained part. Choose a ViT, DeiT, BEiT or EVA.'
        )
        if not (hasattr(self.network, 'blocks') and hasattr(self.network, 'patch_embed')):
            raise refusal
        self.freeze_prefix(trained_blocks)
        image = torch.linspace(-1, 1, 3 * self.img_size[0] ** 2).view(1, 3, *self.img_size)
        self.eval()
        try:
            with torch.no_grad():
                tokens = self.run_prefix(image)
                _, self.num_tokens, self.embed_dims = tokens.shape
                torch.testing.assert_close(self.tail(tokens).cls, self.network(image))
        # A network of another kind fails in its own way.
        except Exception as error:
            raise refusal from error
        self.train()


class _Give(nn.Module):
    """Stand in for the blocks whose output is known."""

    def __init__(self, tokens: Tensor, then: nn.Module | None = None) -> None:
        super().__init__()
        self.tokens, self.then = tokens, then

    def forward(self, _: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return self.then(self.tokens, *args, **kwargs) if self.then else self.tokens


class _LastAttention(TorchFunctionMode):
    """Keep the queries and keys of the last fused attention, which does not give its weights."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is scaled_dot_product_attention:
            self.query, self.key = (each.detach().float() for each in args[:2])
            self.bias, self.scale = kwargs.get('attn_mask'), kwargs.get('scale')
        return func(*args, **kwargs)

    @torch.no_grad()
    def weights(self, first_query_only: bool) -> Tensor:
        """Return the (B, H, L) weights of the first query, or their mean over all queries."""
        rows = slice(1 if first_query_only else None)
        scale = self.scale or self.query.shape[-1] ** -0.5
        with torch.autocast(self.query.device.type, enabled=False):
            scores = scale * self.query[:, :, rows] @ self.key.mT
        if self.bias is not None:
            scores = scores + self.bias[..., rows, :]
        return scores.softmax(-1).mean(2)
