"""Cache a model's tokens or embeddings."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from focus_mm.utils.files import atomic_path

from .file_cache import FileCache


@dataclass(frozen=True)
class TensorStore(FileCache):
    """A cache of tensors that all have this ``shape`` and ``dtype``."""

    shape: tuple[int, ...]
    dtype: torch.dtype

    @property
    def file_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def claim(self, file: Path) -> bool:
        """Tell whether ``file`` is there and whole, and if so mark it as recently used."""
        whole = file.exists() and file.stat().st_size == self.file_bytes
        if whole:
            file.touch()
        return whole

    def load(self, file: Path) -> Tensor:
        raw = np.fromfile(file, dtype=np.uint8)
        return torch.from_numpy(raw).view(self.dtype).view(self.shape)

    def write(self, file: Path, tensor: Tensor) -> None:
        with atomic_path(file) as draft:
            draft.write_bytes(tensor.cpu().contiguous().view(torch.uint8).numpy().data)
