"""OpenVINO, for processors with AVX-512's 8-bit instructions (VNNI)."""

import sys
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

SUFFIX = '.xml'


def import_openvino() -> Any:
    """Its converter sends usage statistics from its import on, unless their package is missing."""
    name = 'openvino_telemetry'
    present = sys.modules.get(name)
    # An entry of None makes the import fail, and OpenVINO then takes a stand-in that does nothing.
    sys.modules[name] = None  # type: ignore[assignment]
    try:
        import openvino
    finally:
        del sys.modules[name]
        if present:
            sys.modules[name] = present
    return openvino


def save(network: Any, batch: Any, file: Path) -> None:
    import torch

    openvino, graph = import_openvino(), torch.export.export(network, (batch,))
    converted = openvino.convert_model(graph, example_input=batch, input=list(batch.shape))
    openvino.save_model(converted, file.with_suffix(SUFFIX), compress_to_fp16=True)


class Session:
    def __init__(self, file: Path, num_threads: int) -> None:
        # Unpinned, so that the threads that decode images, and other runs, can share the cores.
        settings = dict(PERFORMANCE_HINT='THROUGHPUT', ENABLE_CPU_PINNING=False)
        settings['INFERENCE_NUM_THREADS'] = num_threads
        network = _core().compile_model(file.with_suffix(SUFFIX), 'CPU', settings)
        self.output_shape = tuple(network.output().shape)
        self._requests = import_openvino().AsyncInferQueue(network)
        self._requests.set_callback(_deliver)
        self.num_streams = len(self._requests)
        self._in_use = threading.Lock()

    def run(self, batches: list[np.ndarray], destinations: list[np.ndarray]) -> None:
        with self._in_use:
            for batch, destination in zip(batches, destinations, strict=True):
                self._requests.start_async(batch, destination)
            self._requests.wait_all()


@cache
def _core() -> Any:
    """One for good: each sets a stack for signals, and a freed one crashes the next signal."""
    return import_openvino().Core()


def _deliver(request: Any, destination: np.ndarray) -> None:
    destination[:] = request.get_output_tensor().data[: len(destination)]
