"""Keep converted networks in the cache, and run them."""

import mmap
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from focus_mm.cache.file_cache import cache_root
from focus_mm.utils.digests import digest_value

from . import by_onnx, by_openvino

# Raise it when a conversion would give other numbers than before.
RECIPE = 1
MAX_KEPT = 8


def converted_file(fingerprint: str) -> Path | None:
    """Name the file of a network's weights for this processor, unless a library is missing."""
    try:
        runtimes = version('openvino'), version('onnxruntime')
    except PackageNotFoundError:
        return None
    processor = np.show_config('dicts')['SIMD Extensions']
    key = digest_value((fingerprint, RECIPE, runtimes, processor))[:24]
    return cache_root() / 'networks' / key / 'network.bin'


def is_converted(file: Path | None) -> bool:
    return file is not None and file.with_suffix('.checksum').exists()


def ensure_converted(file: Path, prepare: Callable[[], tuple[Any, Any]] | None) -> bool:
    """Tell whether ``file`` can be run, converting it first if need be and if that would pay.

    Args:
        file: From ``converted_file``.
        prepare: Returns the torch network and a batch of inputs for it. None forbids converting.
    """
    if not (is_converted(file) and is_sound(file)) and prepare:
        from .conversion import convert, fastest_library

        if fastest_library():
            print('Preparing a network for this processor, once.', file=sys.stderr)
            try:
                convert(*prepare(), file)
            # The cache may be full, or a library may lack an operation. They share no error class.
            except Exception as error:
                cause = f'{type(error).__name__}: {" ".join(str(error).split())[:200]}'
                print(f'That failed ({cause}), so it runs slower, in PyTorch.', file=sys.stderr)
    return is_converted(file)


@cache
def is_sound(file: Path) -> bool:
    """Tell whether the network is as it was written. If not, it no longer counts as converted."""
    with suppress(OSError, ValueError):
        if file.with_suffix('.checksum').read_text() == checksum(file):
            # The least recently used networks are the first to be deleted.
            with suppress(OSError):
                file.parent.touch()
            return True
    with suppress(OSError):
        file.with_suffix('.checksum').unlink()
    return False


def checksum(file: Path) -> str:
    graph = file.with_suffix(_library_of(file).SUFFIX).read_bytes()
    with (
        file.open('rb') as weights,
        mmap.mmap(weights.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return str(zlib.crc32(content, zlib.crc32(graph)))


class ConvertedNetwork:
    """Maps (N, ...) inputs to (N, ...) outputs, in small batches, one on each core.

    The batches have one size and each row is computed by itself, so a row's output does not depend
    on the others.

    Args:
        file: From ``converted_file``.
        num_threads: By default, one for each core.
    """

    def __init__(self, file: Path, num_threads: int = 0) -> None:
        self._session = _library_of(file).Session(file, num_threads)
        self._batch_size, *self._output_shape = self._session.output_shape

    @property
    def rows_at_once(self) -> int:
        """A multiple of this many rows keeps every core busy."""
        return self._batch_size * self._session.num_streams

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(inputs), *self._output_shape), np.float32)
        starts, rows = range(0, len(inputs), self._batch_size), np.arange(self._batch_size)
        self._session.run(
            # The last batch is filled up with copies.
            [inputs.take(start + rows, axis=0, mode='clip') for start in starts],
            [outputs[start : start + self._batch_size] for start in starts],
        )
        return outputs


def _library_of(file: Path) -> ModuleType:
    return by_onnx if file.with_suffix(by_onnx.SUFFIX).exists() else by_openvino
