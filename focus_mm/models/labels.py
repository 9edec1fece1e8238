"""Read a batch's labels."""

from collections.abc import Sequence

import torch
from mmpretrain.structures import DataSample
from torch import Tensor

from focus_mm.utils.devices import send


def labels_on(device: torch.device, data_samples: Sequence[DataSample]) -> Tensor:
    """Return the (B,) classes in one copy, for which the host does not wait."""
    return send(torch.cat([sample.gt_label for sample in data_samples]), device)
