"""PAL-GCD (Prior-Constrained Association Learning, AAAI 2025), on labelled images alone."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from focus_mm.models.heads.baseline_head import Batch
from focus_mm.models.heads.class_statistics import group_means
from focus_mm.models.hooked import SOURCE_HOOK, set_by_hook
from focus_mm.models.losses import masked_contrastive
from focus_mm.registry import MODELS

from ..simgcd import SimGCDHead

_JOINT_PROXY_SHARE = 0.1
_STAGE_HOOK = 'focus_mm.TwoStageHook'


@MODELS.register_module()
class PALGCDHead(SimGCDHead):
    """Contrast views with class proxies; in a second stage, train SimGCD beside that.

    It needs ``SourceHook`` for the proxies and ``TwoStageHook`` for the stages.

    Args:
        num_classes: The number of known classes.
        num_all_classes: As in ``SimGCDHead``.
        in_channels: The width of ``z``.
        token_channels: The backbone's width.
        loss_weights: Changes to SimGCD's weights, and to that of ``proxy``.
        proxy_temperature: Divides the cosine with a proxy.
        proxy_momentum: The weight of a proxy against each view that joins it in the first stage.
        num_candidates: The proxies in a view's softmax: its own and the nearest others.
        **simgcd_args: For ``SimGCDHead``. Its warm-up is a share of the second stage.
    """

    default_weights: ClassVar = dict(SimGCDHead.default_weights, proxy=1.0)
    takes_unlabelled: ClassVar[bool] = False
    source_views = 1
    needs_hooks = (_STAGE_HOOK,)

    def __init__(
        self,
        num_classes: int,
        num_all_classes: int,
        in_channels: int,
        token_channels: int,
        loss_weights: Mapping[str, float] | None = None,
        proxy_temperature: float = 0.05,
        proxy_momentum: float = 0.2,
        num_candidates: int = 50,
        **simgcd_args: Any,
    ) -> None:
        super().__init__(
            num_classes, num_all_classes, in_channels, token_channels, loss_weights, **simgcd_args
        )
        self.norm = nn.BatchNorm1d(token_channels)
        self.norm.bias.requires_grad_(False)
        self.proxy_temperature = proxy_temperature
        self.proxy_momentum = proxy_momentum
        self.num_candidates = min(num_candidates, num_classes)
        self.proxies: Tensor | None = None
        self.in_first_stage: bool | None = None

    def set_stage(self, stage: int) -> None:
        self.in_first_stage = stage == 0

    def anneal(self, progress: float) -> None:
        super().anneal(max(0, 2 * progress - 1))

    def read_source(self, source: Batch) -> None:
        points = normalize(self.norm(source.feature[:, 0]))
        self.proxies = normalize(group_means(points, source.labels, self.num_classes))

    def terms(self, batch: Batch) -> dict[str, Tensor]:
        points, proxies = (
            normalize(self.norm(batch.feature.flatten(0, 1))),
            set_by_hook(self.proxies, SOURCE_HOOK),
        )
        own = batch.view_labels[:, None] == torch.arange(len(proxies), device=points.device)
        logits = points @ proxies.T / self.proxy_temperature
        nearest = logits.detach().masked_fill(own, torch.inf).topk(self.num_candidates).indices
        proxy = masked_contrastive(logits, own, own.scatter(1, nearest, True))
        if not set_by_hook(self.in_first_stage, _STAGE_HOOK):
            return super().terms(batch) | dict(proxy=_JOINT_PROXY_SHARE * proxy)
        self.proxies = self.follow(proxies, points.detach(), own)
        # Zeroed and not left out: several processes need a gradient for every weight.
        return {name: 0 * term for name, term in super().terms(batch).items()} | dict(proxy=proxy)

    def follow(self, proxies: Tensor, points: Tensor, own: Tensor) -> Tensor:
        """Average (M, D) points into the proxies that ``own`` marks, each in its turn."""
        counts = own.sum(0)
        weights = own * (1 - self.proxy_momentum) * self.proxy_momentum ** (counts - own.cumsum(0))
        return normalize(self.proxy_momentum ** counts[:, None] * proxies + weights.T @ points)
