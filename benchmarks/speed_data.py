"""Make folders of camera-sized JPEGs from a dataset of small images."""

import random
from pathlib import Path

import numpy as np
from PIL import Image

from focus_mm.datasets.folders import find_images
from focus_mm.datasets.images import read_image
from focus_mm.utils.files import atomic_path
from focus_mm.utils.workers import map_ahead

ORDINARY, TWELVE_MEGAPIXELS = (512, 384), (4000, 3000)
LARGE_EVERY = 100


def shuffled_images(folder: Path) -> list[Path]:
    files = find_images(folder)
    random.Random(0).shuffle(files)
    return files


def make_data_root(source: Path, scratch: Path, count: int) -> Path:
    """Return a data root whose ``real`` domain has ``count`` distinct images, kept for reuse.

    The first of each hundred has 12 megapixels, with grain to give it a photo's file size.
    """
    root, originals = scratch / f'images_{count}', shuffled_images(source)
    grain = np.random.default_rng(0).integers(0, 256, (*TWELVE_MEGAPIXELS[::-1], 3), np.uint8)

    def write(index: int) -> None:
        lap, position = divmod(index, len(originals))
        file = root / 'real' / originals[position].parent.name / f'{index}.jpg'
        if file.exists():
            return
        image = read_image(originals[position]).rotate(5 * lap)
        if index % LARGE_EVERY:
            image = image.resize(ORDINARY)
        else:
            image = Image.blend(image.resize(TWELVE_MEGAPIXELS), Image.fromarray(grain), 0.08)
        with atomic_path(file) as draft:
            image.save(draft, quality=90)

    for _ in map_ahead(write, range(count)):
        pass
    return root
