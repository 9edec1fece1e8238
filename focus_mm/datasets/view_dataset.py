"""What our datasets share: numbered views of each image, which a cache can serve."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import torch
from mmengine.dataset import BaseDataset, Compose
from mmpretrain.structures import DataSample

from focus_mm.utils.seeds import stable_seed

from .sampler import Draw
from .splits import ClassSplit
from .stamps import digest_of

Record = dict[str, Any]
UNLABELLED = -1
"""The ``gt_label`` of a training image whose class is not given."""
_SAMPLE_FIELDS = ('sample_idx', 'img_path', 'domain', 'is_reference')


class ItemCache(Protocol):
    def fetch(self, record: Record, pipeline: Callable[[Record], Any]) -> dict[str, Any]:
        """Return the item for a record with its ``view_seeds``, using ``pipeline`` if need be."""


class ViewDataset(BaseDataset):
    """A dataset that answers a ``Draw``.

    A record holds ``img_path``, ``levels``, ``gt_label``, ``domain``, ``is_reference`` and
    ``original``, the name from which the image's views are drawn.

    Attributes:
        split: ``train``, ``test`` or ``references``.
        classes: A label is an index into their names.
        test_views: How many views of each image a test takes.
    """

    split_settings: ClassVar[dict[str, Any]] = {}
    """The metainfo that a test shares with its training, with values for a checkpoint without."""

    split: str
    classes: ClassSplit
    test_views = 1
    cache: ItemCache | None = None

    def use_cache(self, cache: ItemCache) -> None:
        """Get items through ``cache`` from now on. Call it before a loader starts its workers."""
        self.cache = cache

    def references(self, pipeline: Sequence[Any]) -> Self:
        """Return the ``references`` split of the same data, with these transforms."""
        twin = copy.copy(self)
        twin.split, twin.test_mode, twin.pipeline = 'references', True, Compose(pipeline)
        twin.cache, twin._indices, twin._fully_initialized = None, None, False
        twin.test_views = 1
        twin.full_init()
        return twin

    def view_seeds(self, record: Record, views: Sequence[int]) -> list[int]:
        """Give each view of an image a seed that no other image shares."""
        return [stable_seed(record['original'], view) for view in views]

    def __getitem__(self, request: int | Draw) -> dict[str, Any]:
        if not isinstance(request, Draw):
            # mmengine's own samplers give a bare index, and in training with it one view.
            views = range(self.test_views) if self.test_mode else [int(torch.randint(2**62, ()))]
            request = Draw(request, tuple(views))
        record = self.get_data_info(request.image)
        record['view_seeds'] = self.view_seeds(record, request.views)
        item = self.cache.fetch(record, self.pipeline) if self.cache else self.pipeline(record)
        sample = item.setdefault('data_samples', DataSample())
        if 'gt_label' not in sample:
            sample.set_gt_label(record['gt_label'])
        sample.set_metainfo({field: record[field] for field in _SAMPLE_FIELDS})
        return item


def without_labels(records: Sequence[Record]) -> list[Record]:
    """Name and order images by their content, since a path may tell of the class."""
    blind = (
        record | dict(gt_label=UNLABELLED, original=digest_of(Path(record['img_path'])))
        for record in records
    )
    return sorted(blind, key=lambda record: record['original'])
