"""Decode image files and pass them through encoders, a batch at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from focus_mm.datasets.images import Levels
from focus_mm.datasets.images.squashing import read_views
from focus_mm.utils.workers import map_ahead, map_ahead_in_processes

from .encoders import Encoder

# Threads decode about a thousand files a second however many they are, and a GPU takes more.
FILES_FOR_PROCESSES = 2000


class Batch(NamedTuple):
    """The (B, D) ``vectors`` of the B ``rows`` that could be read, and why others could not."""

    rows: list[int]
    vectors: np.ndarray
    unreadable: dict[int, str]


def compute(
    files: Sequence[Path],
    encoders: Sequence[Encoder],
    levels: Levels | None,
    batch_size: int | None,
) -> Iterator[Batch]:
    """Embed files in this process. The next batch is decoded while one is embedded."""
    shapes = [(encoder.size, encoder.interpolation) for encoder in encoders]
    size = batch_size or max(encoder.batch_size for encoder in encoders)
    is_starved = encoders[0].is_on_gpu and len(files) >= FILES_FOR_PROCESSES
    spread = map_ahead_in_processes if is_starved else map_ahead
    loaded = enumerate(spread(partial(read_views, shapes, levels), files, 2 * size))
    while chunk := list(islice(loaded, size)):
        views = {row: item for row, item in chunk if not isinstance(item, str)}
        vectors = np.zeros((0, sum(encoder.width for encoder in encoders)), np.float32)
        if views:
            inputs = {shape: np.stack([each[shape] for each in views.values()]) for shape in shapes}
            vectors = np.hstack(
                [each.embed(inputs[shape]) for each, shape in zip(encoders, shapes, strict=True)]
            )
        yield Batch(list(views), vectors, {row: why for row, why in chunk if isinstance(why, str)})
