"""Decode image files into batches, with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched

import torch
from torch import Tensor
from tqdm import tqdm

from focus_mm.utils.workers import map_ahead

_BATCH_SIZE = 16


def batches[Item](
    items: Sequence[Item], load: Callable[[Item], Tensor], title: str
) -> Iterator[Tensor]:
    """Yield what ``load`` makes of the items, stacked and in order."""
    loaded = tqdm(map_ahead(load, items), title, len(items), leave=False, disable=None)
    for batch in batched(loaded, _BATCH_SIZE, strict=False):
        yield torch.stack(batch)
