"""Pipelines that turn an image file into square uint8 views.

A transform receives ``img_path`` and one of ``view_seeds`` for each view, and returns ``inputs``,
a (V, 3, size, size) RGB tensor.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image

from focus_mm.registry import TRANSFORMS

from .images import read_image

Box = tuple[float, float, float, float]


@dataclass
class Views:
    """Decode an image once and cut a view for each seed."""

    size: int = 224

    def cut(self, image: Image.Image, seed: int) -> Image.Image:
        raise NotImplementedError

    def resized(self, image: Image.Image, box: Box) -> Image.Image:
        return image.resize((self.size, self.size), Image.Resampling.BICUBIC, box)

    def __call__(self, record: dict[str, Any]) -> dict[str, Any]:
        image = read_image(record['img_path'], min_side=3 * self.size)
        seeds = record.get('view_seeds', [0])
        views = np.stack([np.asarray(self.cut(image, seed)) for seed in seeds])
        return dict(
            inputs=torch.from_numpy(views).permute(0, 3, 1, 2).contiguous(),
            view_seeds=torch.tensor(seeds),
        )


@TRANSFORMS.register_module()
@dataclass
class CenterView(Views):
    """The central square, ``crop`` times the short side."""

    crop: float = 0.875

    def cut(self, image: Image.Image, seed: int) -> Image.Image:
        side = self.crop * min(image.size)
        left, top = (image.width - side) / 2, (image.height - side) / 2
        return self.resized(image, (left, top, left + side, top + side))


@TRANSFORMS.register_module()
@dataclass
class RandomViews(Views):
    """Random resized crops that keep a ``scale`` share of the area, mirrored with ``flip_prob``.

    A crop that would not fit is cut to the image's width or height.
    """

    scale: tuple[float, float] = (0.5, 1.0)
    flip_prob: float = 0.5

    def cut(self, image: Image.Image, seed: int) -> Image.Image:
        # The appearance augmentation draws from the bare seed; this stream is apart from it.
        random = np.random.default_rng([seed, 1])
        area = image.width * image.height * random.uniform(*self.scale)
        ratio = (4 / 3) ** random.uniform(-1, 1)
        width = min(image.width, math.sqrt(area * ratio))
        height = min(image.height, math.sqrt(area / ratio))
        left = random.uniform(0, image.width - width)
        top = random.uniform(0, image.height - height)
        view = self.resized(image, (left, top, left + width, top + height))
        if random.random() < self.flip_prob:
            return view.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        return view
