"""From patches to parts: Eq. 1, 2, 4 and 5 of FoCUS."""

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

DELTA = 1e-6


def attention_priors(patches: Tensor, attention: Tensor, keep: float) -> Tensor:
    """Pool the patches that each head attends to most (Eq. 1-2).

    Args:
        patches: (B, N, D) patch tokens.
        attention: (B, H, N) attention from the class token.
        keep: Share of patches kept per head.

    Returns:
        (B, H, D), one prior per head.
    """
    count = max(1, round(keep * attention.shape[-1]))
    mask = torch.zeros_like(attention).scatter(-1, attention.topk(count).indices, 1.0)
    return mask @ patches / count


def patch_similarity(patches: Tensor, queries: Tensor) -> Tensor:
    """Return S of Eq. 4: (B, N, T) cosines of (B, N, D) patches with (B, T, D) queries."""
    # Dividing afterwards avoids a normalised copy of every patch.
    lengths = patches.norm(dim=-1, keepdim=True).clamp(min=DELTA)
    return patches @ normalize(queries, dim=-1).mT / lengths


def route(logits: Tensor, temperature: float | None) -> Tensor:
    """Send each patch to one part (Eq. 4).

    Args:
        logits: (B, N, T) preference of each patch for each part.
        temperature: Of the straight-through Gumbel-softmax. None takes the best part, without
            noise or gradient.

    Returns:
        (B, N, T), one-hot over the parts.
    """
    if temperature is None:
        return one_hot(logits.argmax(-1), logits.shape[-1]).to(logits.dtype)
    # torch's gumbel_softmax, but for the floor: a Mac's GPU can draw a zero, which would give NaN.
    draws = logits.new_empty(logits.shape).exponential_().clamp_(min=torch.finfo().tiny)
    soft = ((logits - draws.log()) / temperature).softmax(-1)
    hard = torch.zeros_like(soft).scatter_(-1, soft.argmax(-1, keepdim=True), 1.0)
    return hard - soft.detach() + soft


def pool_parts(patches: Tensor, assignment: Tensor, as_written: bool) -> tuple[Tensor, Tensor]:
    """Average the patches of each part, and then the parts (Eq. 5).

    Args:
        patches: (B, N, D) patch tokens.
        assignment: (B, N, T), from ``route``.
        as_written: Divide by the count plus delta and average all T parts. An empty part then
            multiplies its gradient by 1 / delta, so otherwise empty parts are left out.

    Returns:
        The (B, T, D) parts and their (B, D) mean.
    """
    sums = assignment.mT @ patches
    counts = assignment.sum(1).unsqueeze(-1)
    if as_written:
        parts = sums / (counts + DELTA)
        return parts, parts.mean(1)
    # Straight-through counts are whole numbers only up to rounding.
    in_use = counts > 0.5
    parts = in_use * sums / counts.clamp(min=0.5)
    return parts, parts.sum(1) / in_use.sum(1)
