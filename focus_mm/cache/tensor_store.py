"""Cache a model's tokens or embeddings."""

import math
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from .file_cache import CHECKSUM_BYTES, FileCache


@dataclass(frozen=True)
class TensorStore(FileCache):
    """A cache of tensors that all have this ``shape`` and ``dtype``."""

    shape: tuple[int, ...]
    dtype: torch.dtype

    @property
    def file_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize + CHECKSUM_BYTES

    def load(self, file: Path) -> Tensor:
        if not (content := self.read_bytes(file)):
            raise OSError(f'{file} was damaged or deleted during the run. Run it again.')
        return torch.frombuffer(content, dtype=self.dtype).view(self.shape)

    def write(self, file: Path, tensor: Tensor) -> None:
        self.write_bytes(file, tensor.cpu().contiguous().view(torch.uint8).numpy().tobytes())
