"""Pipelines that turn an image file into square uint8 views.

A transform receives ``img_path``, the ``levels`` of its folder and one of ``view_seeds`` for each
view, and returns ``inputs``, a (V, 3, size, size) RGB tensor. The ``pixels`` from a cache may stand
in for the file.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision.transforms.v2 import InterpolationMode
from torchvision.transforms.v2 import functional as vision

from focus_mm.errors import InputError
from focus_mm.registry import TRANSFORMS

from .folders import scan_folder
from .images import measure_levels, read_image
from .readable import find_unreadable

_MAX_RATIO = 4 / 3


@dataclass
class Views:
    """Decode an image once and cut a view for each seed."""

    size: int = 224

    @property
    def min_side(self) -> int:
        """How small a large file may be decoded."""
        raise NotImplementedError

    def shrink(self, image: Image.Image) -> np.ndarray:
        """Return the (H, W, 3) pixels that all views of this image are cut from."""
        raise NotImplementedError

    def decode(self, record: dict[str, Any]) -> np.ndarray:
        if (pixels := record.get('pixels')) is not None:
            return pixels
        return self.shrink(read_image(record['img_path'], self.min_side, record.get('levels')))

    def cut(self, pixels: Tensor, seed: int) -> Tensor:
        """Turn (3, H, W) pixels into a (3, size, size) view."""
        return pixels

    def __call__(self, record: dict[str, Any]) -> dict[str, Any]:
        pixels = torch.from_numpy(self.decode(record)).permute(2, 0, 1)
        seeds = record.get('view_seeds', [0])
        views = torch.stack([self.cut(pixels, seed).contiguous() for seed in seeds])
        return dict(inputs=views, view_seeds=torch.tensor(seeds))


@TRANSFORMS.register_module()
@dataclass
class CenterView(Views):
    """The central square, ``crop`` times the short side."""

    crop: float = 0.875

    @property
    def min_side(self) -> int:
        return 3 * self.size

    def shrink(self, image: Image.Image) -> np.ndarray:
        side = self.crop * min(image.size)
        left, top = (image.width - side) / 2, (image.height - side) / 2
        box = left, top, left + side, top + side
        return np.array(image.resize((self.size, self.size), Image.Resampling.BICUBIC, box))


@TRANSFORMS.register_module()
@dataclass
class RandomViews(Views):
    """Random resized crops that keep a ``scale`` share of the area, mirrored with ``flip_prob``.

    A crop that would not fit is cut to the image's width or height.
    """

    scale: tuple[float, float] = (0.5, 1.0)
    flip_prob: float = 0.5

    @property
    def min_side(self) -> int:
        """As small as leaves the smallest crop ``size`` pixels across."""
        return math.ceil(self.size * math.sqrt(_MAX_RATIO / max(self.scale[0], 0.01)))

    def shrink(self, image: Image.Image) -> np.ndarray:
        if (factor := self.min_side / min(image.size)) < 1:
            shrunk = round(factor * image.width), round(factor * image.height)
            image = image.resize(shrunk, Image.Resampling.BICUBIC)
        return np.array(image)

    def cut(self, pixels: Tensor, seed: int) -> Tensor:
        # The appearance augmentation draws from the bare seed; this stream is apart from it.
        random = np.random.default_rng([seed, 1])
        _, rows, columns = pixels.shape
        area = rows * columns * random.uniform(*self.scale)
        ratio = _MAX_RATIO ** random.uniform(-1, 1)
        height = min(rows, math.ceil(math.sqrt(area / ratio)))
        width = min(columns, math.ceil(math.sqrt(area * ratio)))
        top, left = random.integers((rows - height + 1, columns - width + 1)).tolist()
        # Several times as fast as Pillow, since torch resizes uint8 with vector instructions.
        view = vision.resized_crop(
            pixels, top, left, height, width, [self.size] * 2, InterpolationMode.BICUBIC
        )
        return view.contiguous().flip(-1) if random.random() < self.flip_prob else view


@TRANSFORMS.register_module()
@dataclass
class RandomCropViews(Views):
    """Squares of ``crop`` times the short side, from anywhere: the crop of GCD's ``imagenet``."""

    crop: float = 0.875
    flip_prob: float = 0.5

    @property
    def min_side(self) -> int:
        return round(self.size / self.crop)

    def shrink(self, image: Image.Image) -> np.ndarray:
        return np.array(vision.resize(image, [self.min_side], InterpolationMode.BICUBIC))

    def cut(self, pixels: Tensor, seed: int) -> Tensor:
        random = np.random.default_rng([seed, 1])
        top, left = random.integers(np.array(pixels.shape[1:]) - self.size + 1).tolist()
        view = pixels[:, top : top + self.size, left : left + self.size]
        return view.flip(-1) if random.random() < self.flip_prob else view


@TRANSFORMS.register_module()
@dataclass
class ViewsWithOutliers(RandomViews):
    """``RandomViews``, and as ``outliers`` the same views of a random image below ``folder``."""

    folder: str = 'data/outliers'

    def __post_init__(self) -> None:
        folder = Path(self.folder)
        files, self.skipped = scan_folder(folder) if folder.is_dir() else ([], {})
        self.skipped |= find_unreadable(files, folder)
        self.outliers = [file for file in files if file not in self.skipped]
        self.levels = measure_levels(self.outliers)
        if not self.outliers:
            raise InputError(
                f'No outlier images in {self.folder}. Fill it with images of none of the known or '
                "novel classes, or set the pipeline's folder."
            )

    def __call__(self, record: dict[str, Any]) -> dict[str, Any]:
        outlier = self.outliers[record['view_seeds'][0] % len(self.outliers)]
        seeds = record['view_seeds']
        views = super().__call__(dict(img_path=outlier, levels=self.levels, view_seeds=seeds))
        return super().__call__(record) | dict(outliers=views['inputs'])
