"""The views of FSDG and CFSG, which first squash the whole image to a square."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from focus_mm.datasets.views import CenterView, RandomViews
from focus_mm.registry import TRANSFORMS


@TRANSFORMS.register_module()
@dataclass
class SquashedCenterView(CenterView):
    """The central ``crop`` of each side."""

    @property
    def min_side(self) -> int:
        return 2 * round(self.size / self.crop)

    def shrink(self, image: Image.Image) -> np.ndarray:
        square = _squashed(image, self.min_side // 2)
        start = (len(square) - self.size) // 2
        return square[start : start + self.size, start : start + self.size]


@TRANSFORMS.register_module()
@dataclass
class SquashedRandomViews(RandomViews):
    """Random resized crops of a square, whose side is 256 for views of 224."""

    @property
    def min_side(self) -> int:
        return 2 * round(self.size * 256 / 224)

    def shrink(self, image: Image.Image) -> np.ndarray:
        return _squashed(image, self.min_side // 2)


def _squashed(image: Image.Image, side: int) -> np.ndarray:
    return np.array(image.resize((side, side), Image.Resampling.BICUBIC))
