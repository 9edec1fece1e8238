"""The learning rate schedule of FSDG and CFSG, which mmengine lacks."""

from typing import Any

from mmengine.optim.scheduler import _ParamScheduler

from focus_mm.registry import PARAM_SCHEDULERS


@PARAM_SCHEDULERS.register_module()
class InverseDecayLR(_ParamScheduler):
    """Scale the rate by ``(1 + gamma * progress) ** -power``, as progress goes up to 1.

    Args:
        optimizer: Or its wrapper.
        gamma: Over 20,000 steps, 20 is the authors' 0.001 a step.
        power: The exponent.
        **span: ``begin``, ``end`` and ``by_epoch``. The Runner makes the last step the end.
    """

    def __init__(self, optimizer: Any, gamma: float = 20, power: float = 0.75, **span: Any) -> None:
        self.gamma = gamma
        self.power = power
        super().__init__(optimizer, param_name='lr', **span)

    def _get_value(self) -> list[float]:
        # A step's rate follows from the last one's, so that other schedulers can share the run.
        change = self._factor(self.last_step + 1) / self._factor(self.last_step)
        return [group['lr'] * change for group in self.optimizer.param_groups]

    def _factor(self, step: int) -> float:
        return (1 + self.gamma * step / (self.end - self.begin)) ** -self.power
