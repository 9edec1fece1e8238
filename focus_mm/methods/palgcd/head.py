"""PAL-GCD (Prior-Constrained Association Learning, AAAI 2025)."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from mmengine.dist import broadcast_object_list
from mmpretrain.structures import DataSample
from torch import Tensor, nn
from torch.nn.functional import normalize

from focus_mm.datasets.view_dataset import UNLABELLED
from focus_mm.models.heads.baseline_head import Batch
from focus_mm.models.heads.class_statistics import group_means
from focus_mm.models.hooked import SOURCE_HOOK, set_by_hook
from focus_mm.models.losses import gather_batch, masked_contrastive
from focus_mm.registry import MODELS
from focus_mm.utils.devices import send

from ..simgcd import SimGCDHead
from .association import associate

_JOINT_PROXY_SHARE = 0.1
_STAGE_HOOK = 'focus_mm.TwoStageHook'


@MODELS.register_module()
class PALGCDHead(SimGCDHead):
    """Contrast views with their groups' proxies; in a second stage, train SimGCD beside that.

    The groups are the known classes and what the association finds among unlabelled images. It
    needs ``SourceHook`` for them and ``TwoStageHook`` for the stages.

    Args:
        num_classes: The number of known classes.
        num_all_classes: As in ``SimGCDHead``.
        in_channels: The width of ``z``.
        token_channels: The backbone's width.
        loss_weights: Changes to SimGCD's weights, and to that of ``proxy``.
        proxy_temperature: Divides the cosine with a proxy.
        proxy_momentum: The weight of a proxy against each view that joins it in the first stage.
        num_candidates: The proxies in a view's softmax: its own and the nearest others.
        threshold: The Jaccard distance below which two images are associated.
        min_group_size: A smaller group of unlabelled images gets no proxy.
        **simgcd_args: For ``SimGCDHead``. Its warm-up is a share of the second stage.
    """

    default_weights: ClassVar = dict(SimGCDHead.default_weights, proxy=1.0)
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
        threshold: float = 0.35,
        min_group_size: int = 11,
        **simgcd_args: Any,
    ) -> None:
        super().__init__(
            num_classes, num_all_classes, in_channels, token_channels, loss_weights, **simgcd_args
        )
        self.norm = nn.BatchNorm1d(token_channels)
        self.norm.bias.requires_grad_(False)
        self.proxy_temperature = proxy_temperature
        self.proxy_momentum = proxy_momentum
        self.num_candidates = num_candidates
        self.association = threshold, min_group_size
        self.groups: np.ndarray | None = None
        """Of each training image. It stays on the host, where the batches are drawn."""
        self.proxies: Tensor | None = None
        self.in_first_stage: bool | None = None

    def set_stage(self, stage: int) -> None:
        self.in_first_stage = stage == 0

    def anneal(self, progress: float) -> None:
        super().anneal(max(0, 2 * progress - 1))

    def read_source(self, source: Batch) -> None:
        points = normalize(self.norm(source.feature[:, 0]))
        on_host = points.numpy(force=True), source.labels.numpy(force=True)
        # Threads may sum in another order in another process.
        broadcast_object_list(found := [associate(*on_host, *self.association)])
        self.groups, groups = found[0], torch.tensor(found[0], device=points.device)
        kept = groups != UNLABELLED
        self.proxies = normalize(group_means(points[kept], groups[kept], int(groups.max()) + 1))

    def read_labels(self, device: torch.device, data_samples: Sequence[DataSample]) -> Tensor:
        """Give an unlabelled image of group g the label -2 - g. One without a group keeps -1."""
        labels = super().read_labels(device, data_samples)
        rows = [sample.sample_idx for sample in data_samples]
        groups = torch.tensor(set_by_hook(self.groups, SOURCE_HOOK)[rows])
        return labels.where(labels != UNLABELLED, -2 - gather_batch(send(groups, device)))

    def terms(self, batch: Batch) -> dict[str, Tensor]:
        groups = batch.view_labels.maximum(-2 - batch.view_labels)
        batch = batch._replace(labels=batch.labels.clamp(min=UNLABELLED))
        points = normalize(self.norm(batch.feature.flatten(0, 1)))
        proxies = set_by_hook(self.proxies, SOURCE_HOOK)
        own = groups[:, None] == torch.arange(len(proxies), device=points.device)
        logits = points @ proxies.T / self.proxy_temperature
        count = min(self.num_candidates, len(proxies))
        nearest = logits.detach().masked_fill(own, torch.inf).topk(count).indices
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
