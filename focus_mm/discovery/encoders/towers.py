"""Run one frozen network in the fastest way that is worth its start."""

import copy
import ctypes
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from focus_mm.clustering.geometry import unit_rows
from focus_mm.runtime.converted import (
    ConvertedNetwork,
    converted_file,
    ensure_converted,
    is_converted,
)
from focus_mm.utils.digests import digest_value

from .encoder import Arithmetic

CPU_BATCH, GPU_BATCH = 16, 256


class Tower:
    """A network that runs in PyTorch until it has been converted for a faster library.

    Args:
        build: Returns the torch network.
        prepare: Readies that network for conversion, and returns a batch of inputs for it.
        weights: A digest of the network.
        arithmetic: Only the default of ``amp`` on a CPU allows a conversion.
    """

    def __init__(
        self,
        build: Callable[[], Any],
        prepare: Callable[[Any], Any],
        weights: str,
        arithmetic: Arithmetic,
    ) -> None:
        self._build, self._prepare, self._weights, self._amp = (
            build,
            prepare,
            weights,
            arithmetic.amp,
        )
        self._device = _choose_device(arithmetic.device)
        self.is_on_gpu = self._device != 'cpu'
        is_free = not self.is_on_gpu and self._amp is None
        self._file = converted_file(weights) if is_free else None
        self.is_converted = is_converted(self._file)

    @property
    def fingerprint(self) -> str:
        kind = self._file and self.is_converted and self._file.parent.name
        settings = self._weights, self._device.partition(':')[0], self._amp, kind or None
        return digest_value(settings)[:24]

    @property
    def batch_size(self) -> int:
        if self.is_converted:
            return 8 * self._converted.rows_at_once
        return GPU_BATCH if self.is_on_gpu else CPU_BATCH

    @cached_property
    def network(self) -> Any:
        return self._build().to(self._device)

    def kept_in_torch(self) -> Self:
        tower = copy.copy(self)
        tower._file, tower.is_converted = None, False
        return tower

    def start(self, may_convert: bool) -> None:
        """Decide how to run, before any work. That may change the fingerprint."""
        if self._file is None:
            return

        def prepare() -> tuple[Any, Any]:
            network = self._build()
            return network, self._prepare(network)

        self.is_converted = ensure_converted(self._file, prepare if may_convert else None)
        if may_convert and not self.is_converted:
            self._file = None

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Return a unit vector for each row of ``inputs``."""
        return unit_rows(self._converted(inputs) if self.is_converted else self._in_torch(inputs))

    @cached_property
    def _converted(self) -> ConvertedNetwork:
        assert self._file is not None
        return ConvertedNetwork(self._file)

    def _in_torch(self, inputs: np.ndarray) -> np.ndarray:
        import torch

        from focus_mm.utils.devices import autocast_dtype, send

        device = torch.device(self._device)
        dtype = torch.float32 if self._amp is False else autocast_dtype(device, bool(self._amp))
        network, outputs = self.network, []
        with torch.no_grad(), torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            for batch in torch.from_numpy(inputs).split(self.batch_size):
                outputs.append(network(send(batch, device)).float())
        return torch.cat(outputs).cpu().numpy()


def _choose_device(name: str | None) -> str:
    """Import torch only to ask about a GPU that may be there."""
    if name == 'cpu' or (name is None and not _has_gpu_driver()):
        return 'cpu'
    from focus_mm.utils.devices import choose_device

    return str(choose_device(name))


def _has_gpu_driver() -> bool:
    with suppress(OSError):
        return bool(ctypes.CDLL('nvcuda.dll' if sys.platform == 'win32' else 'libcuda.so.1'))
    # AMD's.
    return Path('/dev/kfd').exists()
