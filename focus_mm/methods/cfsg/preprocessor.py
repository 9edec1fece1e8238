"""From a batch of uint8 views to the input of mmpretrain's ``ImageClassifier``."""

from typing import Any

import torch

from focus_mm.errors import InputError
from focus_mm.models.augmentation import SUITES, augment_
from focus_mm.models.preprocessor import ViewPreprocessor
from focus_mm.registry import MODELS


@MODELS.register_module()
class ClosedSetPreprocessor(ViewPreprocessor):
    """Give (B, 3, H, W) images, one view each.

    At test time it strongly augments the reference images: held-out ones of the source, which
    then stand in for an unseen domain when the part weights are chosen.

    Args:
        batch_augments: ``ImageClassifier`` passes this on. It must be None.
        **settings: Those of ``ViewPreprocessor``.
    """

    def __init__(self, batch_augments: None = None, **settings: Any) -> None:
        if batch_augments:
            raise InputError('ClosedSetPreprocessor does not mix images. Remove model.train_cfg.')
        super().__init__(**settings)

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        if data['inputs'].shape[1] != 1:
            raise InputError('ImageClassifier takes one view. Set sampler.num_views=1.')
        samples = data.get('data_samples') or ()
        if rows := [row for row, sample in enumerate(samples) if sample.get('is_reference')]:
            images = data['inputs'][rows, 0] / 255
            augment_(images, data['view_seeds'][rows, 0].tolist(), SUITES['imagenet_dg_strong'])
            data = data | dict(inputs=data['inputs'].clone())
            data['inputs'][rows, 0] = (images * 255).round().to(torch.uint8)
        batch = super().forward(data, training)
        return batch | dict(inputs=batch['inputs'][:, 0])
