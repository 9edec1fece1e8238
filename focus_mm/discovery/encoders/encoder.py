"""What every encoder offers."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from .texts import TextEncoder


class Arithmetic(NamedTuple):
    """Where and how exactly a network runs, as ``--device`` and ``--amp`` say."""

    device: str | None = None
    amp: bool | None = None


class Named(NamedTuple):
    """M names, each with a row of (M, D) ``vectors``."""

    names: list[str]
    vectors: np.ndarray


class Encoder(ABC):
    """A network that sees the whole of an image, squashed to its own size.

    Attributes:
        name: What ``open_encoder`` takes to open it again, from any working folder.
        weights: A digest of the weights and their preprocessing, the same on every machine.
        size: The width and height of its input.
        interpolation: The name of one of Pillow's filters.
        width: The length of a vector.
        is_on_gpu: Whether it leaves the processor free.
        texts: Its other half, if it is an image-text model.
        examples: The known classes that came with it, if it is a checkpoint.
    """

    name: str
    weights: str
    size: tuple[int, int]
    interpolation: str = 'bicubic'
    width: int
    is_on_gpu: bool = False
    texts: TextEncoder | None = None
    examples: Named | None = None

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Changes whenever the vector of a view would."""

    @property
    def batch_size(self) -> int:
        return 32

    @property
    def unrounded(self) -> Encoder:
        """The same encoder, but never in 8 bits."""
        return self

    def expect(self, num_images: int) -> None:  # noqa: B027 (most encoders need not prepare)
        """Prepare for so many images. That may change the fingerprint."""

    @abstractmethod
    def embed(self, views: np.ndarray) -> np.ndarray:
        """Turn (B, H, W, 3) uint8 views into (B, D) unit vectors."""
