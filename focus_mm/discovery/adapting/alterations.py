"""Show an encoder altered copies of images, so that training sees what does not make a category."""

import hashlib
import zlib
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageEnhance

from ..encoders import Encoder

Alteration = Callable[[Image.Image, np.random.Generator], Image.Image]
# Raise it when an alteration would give other pixels than before.
VERSION = 1


def mirrored(image: Image.Image, random: np.random.Generator) -> Image.Image:
    return _crop(image.transpose(Image.Transpose.FLIP_LEFT_RIGHT), random, 0.6, 0.9)


def turned(image: Image.Image, random: np.random.Generator) -> Image.Image:
    quarters = int(random.integers(1, 4))
    return _crop(image.rotate(90 * quarters, expand=True), random, 0.8, 1)


def recoloured(image: Image.Image, random: np.random.Generator) -> Image.Image:
    hue, *others = image.convert('HSV').split()
    shift = int(random.integers(32, 224))
    image = Image.merge('HSV', [hue.point(lambda level: (level + shift) % 256), *others])
    image = ImageEnhance.Color(image.convert('RGB')).enhance(random.uniform(0, 1.3))
    image = ImageEnhance.Brightness(image).enhance(random.uniform(0.6, 1.4))
    return _crop(image, random, 0.8, 1)


def closer(image: Image.Image, random: np.random.Generator) -> Image.Image:
    return _crop(image, random, 0.3, 0.55)


ALTERATIONS: tuple[Alteration, ...] = mirrored, turned, recoloured, closer


class AlteredEncoder(Encoder):
    """An encoder that sees each image altered. The pixels alone decide how, so it can be cached."""

    def __init__(self, encoder: Encoder, alteration: Alteration) -> None:
        self.name, self.weights, self.width = encoder.name, encoder.weights, encoder.width
        self.size, self.interpolation = encoder.size, encoder.interpolation
        self._encoder, self._alteration = encoder, alteration

    @property
    def fingerprint(self) -> str:
        settings = self._encoder.fingerprint, self._alteration.__name__, VERSION
        return hashlib.sha256(ascii(settings).encode()).hexdigest()[:24]

    @property
    def batch_size(self) -> int:
        return self._encoder.batch_size

    def expect(self, num_images: int) -> None:
        self._encoder.expect(num_images)

    def embed(self, views: np.ndarray) -> np.ndarray:
        return self._encoder.embed(np.stack([self._alter(view) for view in views]))

    def _alter(self, view: np.ndarray) -> np.ndarray:
        seed = zlib.crc32(view.tobytes()), zlib.crc32(self._alteration.__name__.encode())
        altered = self._alteration(Image.fromarray(view), np.random.default_rng(seed))
        return np.asarray(altered.resize(self.size, Image.Resampling.BICUBIC))


def _crop(
    image: Image.Image, random: np.random.Generator, least: float, most: float
) -> Image.Image:
    """Keep between ``least`` and ``most`` of the area, anywhere, in nearly the same shape."""
    sides = np.sqrt(
        random.uniform(least, most) * (4 / 3) ** (random.uniform(-1, 1) * np.array([1, -1]))
    )
    size = np.ceil(sides.clip(max=1) * image.size).astype(int)
    left, top = random.integers(0, image.size - size + 1).tolist()
    return image.crop((left, top, left + int(size[0]), top + int(size[1])))
