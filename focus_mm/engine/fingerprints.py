"""Digest all that decides a cached result, apart from the image.

Each digest is of what the code does to a probe, and not of its text. An edit that leaves the
output alone, such as that of a comment, therefore keeps the caches.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from mmengine.utils import apply_to
from PIL import Image
from torch import Tensor
from torch.overrides import TorchFunctionMode

from focus_mm.datasets.images import reader_version
from focus_mm.datasets.views import Views
from focus_mm.utils.digests import digest_value

_PROBE_SIZES = (50, 70), (1100, 800)
# So many views meet even the rarest step of an augmentation.
_PROBE_VIEWS, _PROBE_SIDE = 256, 16


def pixel_fingerprint(transforms: Sequence[Any]) -> str:
    """Digest a pipeline's settings, and the views that it cuts from a small and a large image."""
    digest = hashlib.sha256(ascii((transforms, reader_version())).encode())
    for views in (each for each in transforms if isinstance(each, Views)):
        for size in _PROBE_SIZES:
            noise = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
            probe = dict(pixels=views.shrink(Image.fromarray(noise)), view_seeds=list(range(16)))
            digest.update(Views.__call__(views, probe)['inputs'].numpy().data)
        digest.update(ascii(views.min_side).encode())
    return digest.hexdigest()[:24]


def frozen_fingerprint(backbone: Any) -> str:
    """Digest the frozen blocks, as PyTorch runs them."""
    image = torch.zeros(1, 3, *backbone.img_size, device=backbone.device)
    return _record(lambda: backbone.run_prefix(image))


def prefix_fingerprint(model: Any, *settings: object, augmented: bool = False) -> str:
    """Digest how a ``CategoryDiscoverer`` turns views into tokens, and ``settings`` by ``repr``."""
    views = torch.zeros(_PROBE_VIEWS, 1, 3, _PROBE_SIDE, _PROBE_SIDE, dtype=torch.uint8)
    batch = dict(inputs=views, view_seeds=torch.arange(_PROBE_VIEWS)[:, None])
    preparation = _record(lambda: model.data_preprocessor(batch, augmented))
    with model.autocast():
        blocks = model.stand_in.key if model.stand_in else frozen_fingerprint(model.backbone)
    facts = preparation, blocks, model.backbone.device.type, model.token_dtype, settings
    return digest_value(facts)[:24]


def model_fingerprint(model: Any, *settings: object) -> str:
    """Digest how a ``CategoryDiscoverer`` embeds views, and ``settings`` by their ``repr``."""
    backbone = model.backbone
    tokens = torch.ones(1, backbone.num_tokens, backbone.embed_dims, device=backbone.device)
    return prefix_fingerprint(model, _record(lambda: model.embed(tokens)), *settings)


def _record(work: Callable[[], object]) -> str:
    with torch.no_grad(), torch.compiler.set_stance('force_eager'), _Recorder() as recorder:
        work()
    return recorder.digest.hexdigest()[:24]


class _Recorder(TorchFunctionMode):
    """Digest each operation with its arguments, and the values of the tensors that none has made.

    Computed values are left out, since their last bits depend on the number of threads.
    """

    def __init__(self) -> None:
        super().__init__()
        self.digest = hashlib.sha256(torch.__version__.encode())
        self.numbers: dict[int, int] = {}
        self.kept: list[Tensor] = []
        """Alive, so that no two share an ``id``."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        arguments = apply_to((args, kwargs or {}), torch.is_tensor, self._read)
        # The getter of an attribute is called ``__get__``, and belongs to something with its name.
        names = [getattr(each, '__name__', '') for each in (getattr(func, '__self__', ''), func)]
        self.digest.update(ascii((names, arguments)).encode())
        result = func(*args, **kwargs or {})
        apply_to(result, torch.is_tensor, self._number)
        return result

    def _read(self, tensor: Tensor) -> str:
        if id(tensor) not in self.numbers:
            self.digest.update(tensor.detach().cpu().flatten().view(torch.uint8).numpy().data)
        return f'tensor {self._number(tensor)} of {tensor.dtype} {tensor.shape}'

    def _number(self, tensor: Tensor) -> int:
        self.kept.append(tensor)
        return self.numbers.setdefault(id(tensor), len(self.numbers))
