"""A bounded folder of tensors computed from images, one file a view."""

import hashlib
import math
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor

from focus_mm.files import atomic_path

_PACKAGE = Path(__file__).parents[1]


def cache_root() -> Path:
    return Path(os.environ.get('FOCUS_MM_CACHE') or user_cache_path('focus_mm'))


def recipe_digest(model: Any, weights: Iterable[Tensor], *settings: object) -> str:
    """Digest what decides a ``CategoryDiscoverer``'s result, apart from the image.

    Args:
        model: Gives the architecture, precision, device and normalisation.
        weights: Those that the result depends on.
        *settings: Whatever else it depends on, such as the pipeline; taken by ``repr``.
    """
    backbone, preprocessor = model.backbone, model.data_preprocessor
    layout = repr(backbone), backbone.arch_settings, backbone.pos_embed.device.type
    digest = hashlib.sha256(ascii((*settings, model.token_dtype, *layout)).encode())
    # An upgrade or an edit, say of an augmentation, must not be served what the old code made.
    for source in sorted([*_PACKAGE.glob('models/**/*.py'), *_PACKAGE.glob('datasets/*.py')]):
        digest.update(source.read_bytes())
    for tensor in (preprocessor.mean, preprocessor.std, *weights):
        digest.update(tensor.cpu().numpy().tobytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class TensorStore:
    """Tensors by image and view seed. A changed image, or another ``recipe``, is another file.

    Args:
        folder: Shared by all models and runs.
        recipe: From ``recipe_digest``.
        shape: Of each tensor.
        dtype: Its type.
    """

    folder: Path
    recipe: str
    shape: tuple[int, ...]
    dtype: torch.dtype

    @property
    def file_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def file(self, image: str | Path, seed: int = 0) -> Path:
        path = Path(image).resolve()
        state = path.stat()
        # The change time catches an edit that keeps the size and restores the modification time.
        key = (self.recipe, str(path), state.st_size, state.st_mtime_ns, state.st_ctime_ns, seed)
        return self.folder / f'{hashlib.sha256(ascii(key).encode()).hexdigest()[:32]}.tensor'

    def claim(self, file: Path) -> bool:
        """Tell whether ``file`` is there and whole, and if so mark it as recently used."""
        whole = file.exists() and file.stat().st_size == self.file_bytes
        if whole:
            file.touch()
        return whole

    def read(self, image: str | Path, seed: int = 0) -> Tensor:
        return self.load(self.file(image, seed))

    def load(self, file: Path) -> Tensor:
        raw = np.fromfile(file, dtype=np.uint8)
        return torch.from_numpy(raw).view(self.dtype).view(self.shape)

    def write(self, file: Path, tensor: Tensor) -> None:
        with atomic_path(file) as draft:
            tensor.cpu().view(torch.uint8).numpy().tofile(draft)

    def shrink(self, keep: Collection[Path], spare_bytes: float) -> None:
        """Delete the least recently used files outside ``keep`` until they fit ``spare_bytes``."""
        others: list[tuple[os.stat_result, Path]] = []
        for file in self.folder.glob('*.tensor'):
            # Another run may be renaming or deleting it.
            with suppress(FileNotFoundError):
                if file not in keep:
                    others.append((file.stat(), file))
        for state, file in sorted(others, key=lambda other: -other[0].st_mtime):
            spare_bytes -= state.st_size
            if spare_bytes < 0:
                file.unlink(missing_ok=True)
