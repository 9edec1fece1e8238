"""Contrastive losses. They share one core and differ in their masks."""

import torch
from torch import Tensor
from torch.nn.functional import normalize


def masked_contrastive(logits: Tensor, positives: Tensor, candidates: Tensor) -> Tensor:
    """Average -log softmax over each anchor's positives, then over the anchors that have any.

    Args:
        logits: (A, C) similarity over temperature, from each anchor to each column.
        positives: (A, C) mask of the columns that an anchor is drawn to.
        candidates: Mask of the columns in the softmax; it broadcasts to (A, C).
    """
    # A finite fill keeps the gradient of an anchor without candidates at zero, not NaN.
    log_probs = logits.masked_fill(~candidates, torch.finfo(logits.dtype).min).log_softmax(-1)
    counts = positives.sum(-1)
    per_anchor = -torch.where(positives, log_probs, 0).sum(-1) / counts.clamp(min=1)
    return per_anchor.sum() / (counts > 0).sum().clamp(min=1)


def sup_con(z: Tensor, labels: Tensor, temperature: float) -> Tensor:
    """Draw together all views with the same label (Khosla et al., 2020).

    Args:
        z: (B, V, E) unit embeddings of V views.
        labels: (B,) class of each image.
        temperature: Divides the cosines.
    """
    rows = z.flatten(0, 1)
    groups = labels.repeat_interleave(z.shape[1])
    others = ~torch.eye(len(rows), dtype=torch.bool, device=z.device)
    positives = (groups[:, None] == groups) & others
    return masked_contrastive(rows @ rows.T / temperature, positives, others)


def info_nce(z: Tensor, temperature: float) -> Tensor:
    """Draw together the views of each image (Eq. 22); ``z`` is (B, V, E), of unit length."""
    return sup_con(z, torch.arange(len(z), device=z.device), temperature)


def prototype_contrastive(
    z: Tensor, labels: Tensor, prototypes: Tensor, seen: Tensor, temperature: float
) -> Tensor:
    """Draw each view to the prototype of its class (Eq. 21).

    Args:
        z: (B, V, E) unit embeddings of V views.
        labels: (B,) class of each image.
        prototypes: (K, E) class means.
        seen: (K,) mask of the classes that have a prototype yet.
        temperature: Divides the cosines.
    """
    logits = z.flatten(0, 1) @ normalize(prototypes, dim=-1).T / temperature
    classes = torch.arange(len(prototypes), device=z.device)
    own = labels.repeat_interleave(z.shape[1])[:, None] == classes
    return masked_contrastive(logits, own & seen, seen)
