"""Cut a run into equal cycles of whole epochs, and restart the learning rate in each."""

import math
from collections.abc import Sequence
from typing import Any

from mmengine.optim.scheduler import _ParamScheduler

from focus_mm.registry import PARAM_SCHEDULERS


def cycle_at(epoch: int, max_epochs: int, num_cycles: int) -> tuple[int, range]:
    """Return the number of an epoch's cycle, and that cycle's epochs. A short run has fewer."""
    count = min(num_cycles, max_epochs)
    index = min(epoch * count // max_epochs, count - 1)
    return index, range(*(math.ceil(edge * max_epochs / count) for edge in (index, index + 1)))


@PARAM_SCHEDULERS.register_module()
class RestartingCosineLR(_ParamScheduler):
    """Lower the rate along a cosine in each cycle. mmengine's restarts need the run's length.

    Args:
        optimizer: Or its wrapper.
        peaks: The rate at the start of each cycle, as a share of the optimiser's.
        eta_min_ratio: The rate at a cycle's end, as a share of its peak.
        **span: ``begin`` and ``end``, in epochs. The Runner makes the last epoch the end.
    """

    def __init__(
        self, optimizer: Any, peaks: Sequence[float], eta_min_ratio: float = 1e-3, **span: Any
    ) -> None:
        self.peaks = peaks
        self.eta_min_ratio = eta_min_ratio
        super().__init__(optimizer, param_name='lr', **span)

    def _get_value(self) -> list[float]:
        index, epochs = cycle_at(self.last_step, self.end - self.begin, len(self.peaks))
        cosine = (1 + math.cos(math.pi * (self.last_step - epochs.start) / len(epochs))) / 2
        factor = self.peaks[index] * (self.eta_min_ratio + (1 - self.eta_min_ratio) * cosine)
        return [factor * rate for rate in self.base_values]
