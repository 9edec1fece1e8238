"""Convert a frozen torch network for the library that runs it fastest on this processor."""

import os
import shutil
import tempfile
import warnings
from pathlib import Path
from types import ModuleType

import torch
from torch import Tensor, nn

from . import by_onnx, by_openvino
from .converted import MAX_KEPT, checksum, is_sound


def fastest_library() -> ModuleType | None:
    """Return the module that outruns PyTorch on this processor, if one does."""
    if torch.cpu._is_vnni_supported():
        return by_openvino
    return by_onnx if torch.cpu._is_avx2_supported() else None


def convert(network: nn.Module, batch: Tensor, file: Path) -> None:
    """Save ``network`` for inputs of the shape and type of ``batch``. A kill leaves no half."""
    library, kept = fastest_library(), file.parents[1]
    assert library is not None
    kept.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kept, ignore_cleanup_errors=True) as folder:
        draft = Path(folder, file.name)
        # Their warnings are about the libraries' own code, which a user cannot mend.
        with warnings.catch_warnings(action='ignore'), torch.no_grad():
            library.save(network, batch, draft)
        draft.with_suffix('.checksum').write_text(checksum(draft))
        file.parent.mkdir(exist_ok=True)
        for suffix in (file.suffix, library.SUFFIX, '.checksum'):
            draft.with_suffix(suffix).replace(file.with_suffix(suffix))
    is_sound.cache_clear()
    for old in sorted(kept.iterdir(), key=os.path.getmtime, reverse=True)[MAX_KEPT:]:
        shutil.rmtree(old, ignore_errors=True)
