"""Join the trained feature with the pretrained one, as far as training had something to add."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from focus_mm.clustering.neighbours import nearest_others
from focus_mm.errors import InputError

# The frozen backbone's error on the source at which the trained share leaves 0, and reaches 1.
_EASY, _HARD = 0.1, 0.6


class FrozenBlend(nn.Module):
    """Keep pretrained copies of the trained blocks, and weigh their class token against training.

    Where the pretrained backbone already tells the known classes apart, training only folds the
    novel ones onto them. The cosine of two joined vectors is ``trained_share`` times that of the
    trained features, plus the rest times that of the frozen ones.

    Args:
        blocks: The blocks that will train, before they do.
        trained_share: From 0 to 1, or ``auto`` for the share that ``calibrate`` found.
    """

    calibrated_share: Tensor

    def __init__(self, blocks: list[nn.Module], trained_share: float | str = 'auto') -> None:
        super().__init__()
        self.fixed_share = None if isinstance(trained_share, str) else trained_share
        if trained_share != 'auto' and (self.fixed_share is None or not 0 <= self.fixed_share <= 1):
            raise InputError(f"trained_share is {trained_share!r}. Use 0 to 1, or 'auto'.")
        self.blocks = nn.ModuleList(copy.deepcopy(blocks)).requires_grad_(False)
        # Until the end of training, when ``calibrate`` sets it.
        self.register_buffer('calibrated_share', torch.tensor(0.5))

    @property
    def trained_share(self) -> float:
        return self.calibrated_share.item() if self.fixed_share is None else self.fixed_share

    def forward(self, trained: Tensor, frozen: Tensor) -> Tensor:
        """Join (M, E) and (M, D) features into unit vectors. One without a share is left out."""
        share = self.trained_share
        halves = (share, trained), (1 - share, frozen)
        return torch.cat([own**0.5 * normalize(half) for own, half in halves if own], dim=1)

    def calibrate(self, frozen: Tensor, labels: Tensor) -> None:
        """Set the share from the (M, D) frozen features of labelled source images."""
        self.calibrated_share.fill_(share_to_train(frozen, labels))


def share_to_train(frozen: Tensor, labels: Tensor) -> float:
    """Rate from 0 to 1 how badly (M, D) frozen features tell their (M,) classes apart."""
    error = nearest_neighbour_error(normalize(frozen), labels)
    return ((error - _EASY) / (_HARD - _EASY)).clamp(0, 1).item()


def nearest_neighbour_error(points: Tensor, labels: Tensor) -> Tensor:
    """Return the share of unit vectors whose nearest other one has another label.

    An image that is alone in its class cannot be right, and is not counted.
    """
    if len(points) < 2:
        return torch.zeros(())
    nearest = nearest_others(points.cpu().numpy(), np.arange(len(points)), 1)[:, 0]
    labels = labels.cpu()
    counted = labels.bincount()[labels] > 1
    wrong = labels[torch.as_tensor(nearest)] != labels
    return (wrong & counted).sum() / counted.sum().clamp(min=1)
