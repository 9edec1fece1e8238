"""From a batch of uint8 views to the model's input."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseDataPreprocessor
from torch import Tensor

from focus_mm.errors import check_choice
from focus_mm.registry import MODELS
from focus_mm.utils.devices import send

from .augmentation import SUITES, augment_
from .records import Normalisation


@MODELS.register_module()
class ViewPreprocessor(BaseDataPreprocessor):
    """Move a batch to the model's device, augment it when training, and normalise it.

    A batch holds ``data_samples`` and either ``inputs``, (B, V, 3, H, W) uint8 RGB with (B, V)
    ``view_seeds``, or ``tokens`` from a cache, which pass through. Any ``outliers``, of the
    same shape as ``inputs``, are treated alike and handed on in the samples.

    Args:
        augmentation: The name of a suite, or None.
        mean: Of each channel, for images in [0, 1]. A ``CategoryDiscoverer`` gives its backbone's.
        std: The same.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        augmentation: str | None = None,
        mean: Sequence[float] = Normalisation().mean,
        std: Sequence[float] = Normalisation().std,
    ) -> None:
        super().__init__()
        self.normalisation = Normalisation(list(mean), list(std))
        self.augmentation = augmentation and check_choice('augmentation', augmentation, SUITES)
        self.register_buffer('mean', torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer('std', torch.tensor(std).view(3, 1, 1), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.mean.device

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        samples = data.get('data_samples')
        if 'tokens' in data:
            return dict(inputs=None, tokens=send(data['tokens'], self.device), data_samples=samples)
        if 'outliers' in data:
            outliers = self._prepare(data, 'outliers', training)
            for sample, views in zip(data['data_samples'], outliers, strict=True):
                sample.outliers = views
        return dict(inputs=self._prepare(data, 'inputs', training), data_samples=samples)

    def _prepare(self, data: dict[str, Any], key: str, training: bool) -> Tensor:
        images = send(data[key], self.device) / 255
        if training and self.augmentation:
            seeds = data['view_seeds'].flatten().tolist()
            augment_(images.view(-1, *images.shape[2:]), seeds, SUITES[self.augmentation])
        return images.sub_(self.mean).div_(self.std)
