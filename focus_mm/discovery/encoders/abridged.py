"""Run SigLIP's text network on the few places that differ between short phrases.

It pads every text to 64 tokens, and gives quite another vector without the padding. That is because
its first block copies a short phrase into a handful of the padded places. The later blocks work on
those, while the others hold much the same for every phrase, and can be recalled.
"""

from typing import Any

import torch
from open_clip.transformer import ResidualAttentionBlock
from torch import Tensor, nn
from torch.nn.functional import layer_norm, scaled_dot_product_attention

from .networks import TextNetwork

# With the last, from which the result is read.
PLACES_KEPT = 6


def abridge(network: TextNetwork, probes: Tensor) -> nn.Module:
    """Abridge a network whose places all see each other, as SigLIP's do, and leave any other."""
    text: Any = getattr(network.model, 'text', None)
    is_suited = (
        getattr(text, 'pool_type', None) == 'last'
        and text.attn_mask is None
        and text.cls_emb is None
        and not text.use_pad_mask
        and isinstance(text.text_projection, nn.Linear)
        and all(type(block) is ResidualAttentionBlock for block in text.transformer.resblocks)
    )
    return AbridgedText(text, probes).eval() if is_suited else network


class AbridgedText(nn.Module):
    """Maps (B, L) token ids to (B, D) vectors that are close to the whole network's.

    Args:
        text: open_clip's ``TextTransformer``.
        probes: (M, L) typical phrases. They show which places vary, and what the others hold.
    """

    kept: Tensor
    offset: Tensor

    def __init__(self, text: Any, probes: Tensor) -> None:
        super().__init__()
        self.table, self.places = text.token_embedding, text.positional_embedding
        self.head = nn.Sequential(text.ln_final, text.text_projection)
        first, *later = text.transformer.resblocks
        states = first(self.table(probes) + self.places)
        variation = layer_norm(states, states.shape[-1:]).var(0).sum(-1)
        variation[-1] = torch.inf
        is_kept = variation.argsort(descending=True).argsort() < PLACES_KEPT
        self.register_buffer('kept', is_kept.nonzero()[:, 0])
        self.first, self.later = _Block(first, states[:, :0]), nn.ModuleList()
        for block in later:
            self.later.append(_Block(block, states[:, ~is_kept]))
            states = block(states)
        self.register_buffer('offset', torch.zeros(()))
        self.offset = (self.head(states[:, -1]) - self(probes)).mean(0)

    def forward(self, tokens: Tensor) -> Tensor:
        everything = self.table(tokens) + self.places
        states = self.first(everything[:, self.kept], everything)
        for block in self.later:
            states = block(states, states)
        return self.head(states[:, -1]) + self.offset


class _Block(nn.Module):
    """A block that also attends to the mean keys and values of (M, R, D) ``recalled`` places."""

    recalled: Tensor

    def __init__(self, block: Any, recalled: Tensor) -> None:
        super().__init__()
        attention, width = block.attn, recalled.shape[-1]
        self.num_heads, self.norm = attention.num_heads, block.ln_1
        self.query = _rows_of(attention, slice(width))
        self.key_and_value = _rows_of(attention, slice(width, None))
        self.output = nn.Sequential(attention.out_proj, block.ls_1)
        self.mlp = nn.Sequential(block.ln_2, block.mlp, block.ls_2)
        self.register_buffer('recalled', self.key_and_value(self.norm(recalled)).mean(0))

    def forward(self, states: Tensor, seen: Tensor) -> Tensor:
        fresh = self.key_and_value(self.norm(seen))
        known = torch.cat([self.recalled.to(fresh).expand(len(fresh), -1, -1), fresh], 1)
        query, key, value = (
            each.unflatten(-1, (self.num_heads, -1)).transpose(1, 2)
            for each in (self.query(self.norm(states)), *known.chunk(2, -1))
        )
        attended = scaled_dot_product_attention(query, key, value)
        states = states + self.output(attended.transpose(1, 2).flatten(2))
        return states + self.mlp(states)


def _rows_of(attention: Any, rows: slice) -> nn.Linear:
    """open_clip keeps the layers of queries, keys and values as one matrix."""
    weight, bias = attention.in_proj_weight[rows], attention.in_proj_bias[rows]
    layer = nn.Linear(weight.shape[1], len(weight), device='meta')
    layer.load_state_dict(dict(weight=weight.clone(), bias=bias.clone()), assign=True)
    return layer.requires_grad_(False)
