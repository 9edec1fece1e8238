"""Decode image files and pass them through encoders, a batch at a time."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from focus_mm.datasets.images import Levels, UnreadableImageError, read_image
from focus_mm.utils.threads import map_ahead

from .encoders import Encoder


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

    def load(file: Path) -> dict[tuple[tuple[int, int], str], np.ndarray] | str:
        try:
            images = {size: read_image(file, max(size), levels) for size in dict(shapes)}
        except UnreadableImageError as error:
            return error.reason
        return {
            (size, kind): np.asarray(images[size].resize(size, Image.Resampling[kind.upper()]))
            for size, kind in set(shapes)
        }

    size = batch_size or max(encoder.batch_size for encoder in encoders)
    loaded = enumerate(map_ahead(load, files, 2 * size))
    while chunk := list(islice(loaded, size)):
        views = {row: item for row, item in chunk if not isinstance(item, str)}
        vectors = np.zeros((0, sum(encoder.width for encoder in encoders)), np.float32)
        if views:
            inputs = {shape: np.stack([each[shape] for each in views.values()]) for shape in shapes}
            vectors = np.hstack(
                [each.embed(inputs[shape]) for each, shape in zip(encoders, shapes, strict=True)]
            )
        yield Batch(list(views), vectors, {row: why for row, why in chunk if isinstance(why, str)})
