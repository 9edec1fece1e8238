"""Digest all that decides a cached result, apart from the image."""

import hashlib
import inspect
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from focus_mm.datasets.images import reader_version

_MODELS = Path(__file__).parents[1] / 'models'
_PREFIX_CODE = 'backbones/*.py', 'augment*.py', 'preprocessor.py', 'precision.py'


def pixel_fingerprint(transforms: Sequence[Any]) -> str:
    """Digest a pipeline with its code: an upgrade must not be served what the old code made."""
    return _digest((transforms, reader_version(), torch.__version__), _sources_of(transforms), [])


def prefix_fingerprint(model: Any, *settings: object) -> str:
    """Digest the frozen blocks of a ``CategoryDiscoverer``, and ``settings`` by their ``repr``."""
    backbone = model.backbone
    # The number of heads shows in no weight's shape.
    heads = [getattr(module, 'num_heads', None) for module in backbone.modules()]
    layout = repr(backbone), heads, backbone.num_frozen, backbone.device.type, model.token_dtype
    sources = {source for pattern in _PREFIX_CODE for source in _MODELS.glob(pattern)}
    sources |= _sources_of([*backbone.modules(), model.data_preprocessor])
    settings = (*settings, *layout, model.data_preprocessor.normalisation)
    return _digest(settings, sources, backbone.prefix_state())


def model_fingerprint(model: Any, *settings: object) -> str:
    """Digest a whole ``CategoryDiscoverer``, and ``settings`` by their ``repr``."""
    share = model.blend and model.blend.trained_share
    settings = prefix_fingerprint(model, *settings), model.feature, share
    in_prefix = set(map(id, model.backbone.prefix_state()))
    weights = model.state_dict(keep_vars=True).values()
    sources = {*_MODELS.rglob('*.py'), *_sources_of(model.modules())}
    return _digest(settings, sources, (each for each in weights if id(each) not in in_prefix))


def _sources_of(parts: Iterable[object]) -> set[Path]:
    sources = set()
    for kind in {kind for part in parts for kind in type(part).__mro__}:
        # A built-in class, or one typed into a notebook, has no file.
        with suppress(TypeError, OSError):
            sources.add(Path(inspect.getfile(kind)))
    return sources


def _digest(settings: object, sources: set[Path], weights: Iterable[Tensor]) -> str:
    digest = hashlib.sha256(ascii(settings).encode())
    for source in sorted(filter(Path.is_file, sources)):
        digest.update(source.read_bytes())
    for weight in weights:
        digest.update(weight.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()[:24]
