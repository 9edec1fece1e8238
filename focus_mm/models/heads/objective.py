"""What the heads' losses share: the labels, the weights, and APL's optional terms."""

from collections.abc import Mapping, Sequence

import torch
from mmpretrain.structures import DataSample
from torch import Tensor

from focus_mm.errors import InputError, check_choice

from ..labels import labels_on
from ..losses import all_min_contrastive, gather_batch, part_diversity

_PART_WEIGHTS = dict(all_min=0.0, diversity=0.0)


def joint_labels(device: torch.device, data_samples: Sequence[DataSample]) -> Tensor:
    """Return the classes of all processes' images."""
    if 'gt_score' in data_samples[0]:
        raise InputError('This head needs one class an image. Turn Mixup and CutMix off.')
    return gather_batch(labels_on(device, data_samples))


class Objective:
    """Weigh a method's terms, and add APL's ``all_min`` and ``diversity`` where they have a weight.

    Args:
        defaults: The method's own weights, by term.
        changes: The user's.
    """

    def __init__(self, defaults: Mapping[str, float], changes: Mapping[str, float] | None) -> None:
        self.weights = {**defaults, **_PART_WEIGHTS}
        for name, weight in (changes or {}).items():
            self.weights[check_choice('loss', name, self.weights)] = weight

    def __call__(
        self, terms: dict[str, Tensor], feats: object, labels: Tensor
    ) -> dict[str, Tensor]:
        """Return each term, weighted, as ``loss_<name>``. ``labels`` are from ``joint_labels``."""
        terms = terms | self._part_terms(getattr(feats, 'parts', None), labels)
        return {f'loss_{name}': self.weights[name] * term for name, term in terms.items()}

    def _part_terms(self, parts: Tensor | None, labels: Tensor) -> dict[str, Tensor]:
        wanted = [name for name in _PART_WEIGHTS if self.weights[name]]
        if not wanted:
            return {}
        if parts is None:
            raise InputError(
                f'The loss {wanted[0]!r} needs parts. Set model.neck.type=focus_mm.APLNeck.'
            )
        parts, terms = gather_batch(parts), {}
        if 'all_min' in wanted:
            terms['all_min'] = all_min_contrastive(parts, labels)
        if 'diversity' in wanted:
            terms['diversity'] = part_diversity(parts)
        return terms
