"""Digest all that decides a cached result, apart from the image."""

import hashlib
import inspect
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from focus_mm.datasets.images import reader_version

_MODELS = Path(__file__).parents[1] / 'models'
PREFIX_CODE = 'backbones/*.py', 'augment*.py', 'preprocessor.py', 'precision.py'
ALL_CODE = ('**/*.py',)


def pixel_recipe(transforms: Sequence[Any]) -> str:
    """Digest a pipeline with its code: an upgrade must not be served what the old code made."""
    classes = [each for transform in transforms for each in type(transform).__mro__[:-1]]
    sources = map(Path, map(inspect.getfile, classes))
    settings = transforms, reader_version(), torch.__version__
    return _digest(settings, (source.read_bytes() for source in sources if source.is_file()))


def model_recipe(
    model: Any, weights: Iterable[Tensor], code: Sequence[str], *settings: object
) -> str:
    """Digest a ``CategoryDiscoverer``.

    Args:
        model: Gives the architecture, precision, device and normalisation.
        weights: Those that the result depends on.
        code: Patterns of the files in ``focus_mm.models`` that it depends on.
        *settings: Whatever else it depends on, such as a ``pixel_recipe``; taken by ``repr``.
    """
    backbone, preprocessor = model.backbone, model.data_preprocessor
    layout = repr(backbone), backbone.arch_settings, backbone.pos_embed.device.type
    sources = sorted(source for pattern in code for source in _MODELS.glob(pattern))
    tensors = preprocessor.mean, preprocessor.std, *weights
    return _digest(
        (*settings, model.token_dtype, *layout, [source.read_bytes() for source in sources]),
        (tensor.cpu().contiguous().numpy() for tensor in tensors),
    )


def _digest(settings: object, contents: Iterable[Any]) -> str:
    digest = hashlib.sha256(ascii(settings).encode())
    for content in contents:
        digest.update(content)
    return digest.hexdigest()[:24]
