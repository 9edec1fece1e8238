"""SelEx (Rastegar et al., ECCV 2024)."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import torch
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn.functional import normalize

from focus_mm.errors import InputError
from focus_mm.models.heads.baseline_head import BaselineHead, Batch
from focus_mm.models.heads.class_statistics import group_means
from focus_mm.models.hooked import SOURCE_HOOK, set_by_hook
from focus_mm.models.losses import pair_contrastive, pairs_within, smoothed_targets
from focus_mm.models.losses.similarity import distances
from focus_mm.registry import MODELS

from .poincare_ball import PoincareBall
from .unit_linear import UnitLinear


class Groupings(NamedTuple):
    """L ever coarser groupings of the K known classes. The first is the classes themselves."""

    groups: Tensor
    """(L, K), each class's group."""
    reach: Tensor
    """(L, K), from that group's centre to the nearest other: twice its radius."""


@MODELS.register_module()
class SelExHead(BaselineHead):
    """Contrast at every level of a hierarchy of the classes. It needs ``SourceHook``.

    Args:
        num_classes: The number of known classes. Each level has half the groups of the last.
        in_channels: The width of ``z``.
        width: Of the last layer. Each level is contrasted on half the outputs of the last.
        loss_weights: Changes to the weights of ``nce``, ``supcon`` and ``levels``.
        nce_temperature: Divides the similarity in InfoNCE.
        supcon_temperature: The same in the two supervised terms.
        smoothing: The share of InfoNCE's target that goes to views outside an anchor's groups.
        hyperbolic: Arguments of a ``PoincareBall``, whose similarity then replaces minus the
            Euclidean distance.
    """

    default_weights: ClassVar = dict(nce=0.65, supcon=0.175, levels=0.175)
    source_views = 1

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        width: int = 65536,
        loss_weights: Mapping[str, float] | None = None,
        nce_temperature: float = 1.0,
        supcon_temperature: float = 0.07,
        smoothing: float = 1.0,
        hyperbolic: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(loss_weights)
        num_levels = max(1, num_classes.bit_length() - 1)
        if width < 2**num_levels:
            raise InputError(f'model.head.width is {width}. Use {2**num_levels} or more.')
        self.group_counts = [num_classes >> level for level in range(num_levels)]
        self.widths = [width >> level for level in range(num_levels, -1, -1)]
        self.last_layer = UnitLinear(in_channels, width)
        self.ball = None if hyperbolic is None else PoincareBall(**hyperbolic)
        self.nce_temperature = nce_temperature
        self.supcon_temperature = supcon_temperature
        self.smoothing = smoothing
        self.groupings: Groupings | None = None

    def read_source(self, source: Batch) -> None:
        points, (num_classes, *coarser) = normalize(source.feature[:, 0]), self.group_counts
        means = group_means(points, source.labels, num_classes).cpu().numpy()
        levels = [torch.arange(num_classes)]
        levels += [
            torch.tensor(KMeans(count, random_state=0).fit_predict(means)) for count in coarser
        ]
        groups, reach = torch.stack(levels).to(source.labels), []
        for own, count in zip(groups, self.group_counts, strict=True):
            centres = group_means(points, own[source.labels], count)
            reach.append(distances(centres @ centres.T).fill_diagonal_(torch.inf).amin(1)[own])
        self.groupings = Groupings(groups, torch.stack(reach))

    def remoteness(self, batch: Batch) -> Tensor:
        """Count the levels at which one view is beyond another's group, coarser ones for less."""
        points = normalize(batch.feature.detach().flatten(0, 1))
        gaps = distances(points @ points.T)
        reaches = set_by_hook(self.groupings, SOURCE_HOOK).reach[:, batch.view_labels]
        beyond = [(gaps > reach) / 2**level for level, reach in enumerate(reaches)]
        return torch.stack(beyond).sum(0)

    def similarities(self, z: Tensor) -> list[Tensor]:
        """Compare (M, E) rows by all the last layer's outputs, by the first half, and so on."""
        nested = self.last_layer.nested_products(z, self.widths)[::-1]
        if self.ball:
            return [self.ball.similarity(products) for products in nested]
        # The whole output has unit length, and so its first half has less.
        scale = nested[0].diagonal().rsqrt()
        return [-distances(products * scale * scale[:, None]) for products in nested]

    def terms(self, batch: Batch) -> dict[str, Tensor]:
        whole, *halves = self.similarities(batch.z.flatten(0, 1))
        groups = set_by_hook(self.groupings, SOURCE_HOOK).groups[:, batch.labels]
        levels = [
            pair_contrastive(half / self.supcon_temperature, pairs_within(own, batch.num_views))
            / 2 ** (level + 1)
            for level, (half, own) in enumerate(zip(halves, groups, strict=True))
        ]
        terms = dict(
            supcon=pair_contrastive(whole / self.supcon_temperature, batch.same_class),
            levels=torch.stack(levels).sum(),
        )
        if batch.num_views > 1:
            targets = smoothed_targets(batch.same_image, self.remoteness(batch), self.smoothing)
            terms['nce'] = pair_contrastive(whole / self.nce_temperature, targets)
        return terms
