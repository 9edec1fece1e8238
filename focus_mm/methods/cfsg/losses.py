"""The losses of FSDG (Eq. 10-16 of the CFSG paper), normalised as in the authors' code.

There are B samples, G levels with the finest first, and M positions. Each term is built on R,
the root of the summed squares of the cosines between different vectors of a set. A class is
represented by its first sample in the batch, so no shape depends on the labels.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.linalg import vector_norm
from torch.nn.functional import kl_div, normalize, one_hot


def label_share(progress: float) -> float:
    """Return epsilon of Eq. 11, which rises from 0.1 to 0.9 as ``progress`` goes from 0 to 1."""
    return 0.1 + 0.8 * math.tanh(5 * progress)


def fine_alignment(
    logits: Sequence[Tensor], labels: Tensor, lineage: Tensor, share: float
) -> Tensor:
    """Pull the fine prediction to a mix of the label and the coarse predictions (L_lf, Eq. 11).

    Args:
        logits: (B, K_g) for each level.
        labels: (B,) fine classes.
        lineage: (G, K), each fine class's class at every level.
        share: Epsilon, the label's share of the mix. With one level it is all there is.
    """
    fine, *coarse = logits
    target = one_hot(labels, fine.shape[1]).to(fine.dtype)
    if coarse:
        # Each fine class takes the logit of its ancestor.
        inherited = [own[:, ancestors] for own, ancestors in zip(coarse, lineage[1:], strict=True)]
        target = torch.stack(inherited).detach().softmax(-1).mean(0).lerp(target, share)
    return kl_div(fine.log_softmax(-1), target, reduction='batchmean')


def decorrelation(profiles: Tensor) -> Tensor:
    """Measure how far the three parts respond at the same positions (L_dec, Eq. 13).

    Args:
        profiles: (B, G, 3, M), each part summed over its channels.
    """
    cosines = _cosines(profiles) * (1 - torch.eye(3, device=profiles.device))
    return vector_norm(cosines, dim=(0, 2, 3)).mean() / len(profiles)


def level_similarity(common: Tensor) -> Tensor:
    """Measure how alike a sample's common part is at adjacent levels (S_cs, Eq. 14).

    Args:
        common: (B, G, M, C).
    """
    units = normalize(common, dim=-1)
    by_pair = vector_norm((units[:, :-1] * units[:, 1:]).sum(-1), dim=-1)
    return by_pair.sum() / max(1, by_pair.numel())


def sibling_similarity(common: Tensor, labels: Tensor) -> Tensor:
    """Measure how alike the common parts of classes with one parent are (S_cd, Eq. 15).

    Args:
        common: (B, G, C), pooled.
        labels: (B, G).
    """
    same, first = _classes(labels)
    siblings = _class_pairs(same, first)[:-1] & same[1:]
    by_child = vector_norm(_prototype_cosines(common, same)[:-1] * siblings, dim=-1)
    families = same[1:] & first[1:, :, None]
    by_family = vector_norm(families * by_child[:, None], dim=-1)
    # The sum of n^2 over the families of n >= 2 children.
    return by_family.sum() / (siblings.sum() + siblings.any(-1).sum()).clamp(min=1)


def class_similarity(specific: Tensor, labels: Tensor) -> Tensor:
    """Measure how alike the specific parts of a level's classes are (S_p, Eq. 16).

    Args:
        specific: (B, G, C), pooled.
        labels: (B, G).
    """
    same, first = _classes(labels)
    cosines = _prototype_cosines(specific, same) * _class_pairs(same, first)
    return vector_norm(cosines, dim=(1, 2)).sum() / first.sum()


def _classes(labels: Tensor) -> tuple[Tensor, Tensor]:
    """Mark which samples share a class, (G, B, B), and the first of each class, (G, B)."""
    same = labels.T[:, :, None] == labels.T[:, None]
    return same, ~same.tril(-1).any(-1)


def _class_pairs(same: Tensor, first: Tensor) -> Tensor:
    return first[:, :, None] & first[:, None] & ~same


def _prototype_cosines(pooled: Tensor, same: Tensor) -> Tensor:
    # A class's sum points where its mean does.
    return _cosines(same.to(pooled.dtype) @ pooled.transpose(0, 1))


def _cosines(vectors: Tensor) -> Tensor:
    units = normalize(vectors, dim=-1)
    return units @ units.mT
