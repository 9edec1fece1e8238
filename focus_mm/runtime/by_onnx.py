"""ONNX Runtime, for processors with only AVX2, where it multiplies twice as fast as OpenVINO."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

SUFFIX = '.onnx'


def import_onnxruntime() -> Any:
    """It sends usage statistics, unless this variable is set before it starts."""
    os.environ['ORT_DISABLE_TELEMETRY'] = '1'
    import onnxruntime

    return onnxruntime


def save(network: Any, batch: Any, file: Path) -> None:
    import_onnxruntime()
    import onnx_ir
    import torch

    from .int8 import use_onnx_products_

    use_onnx_products_(network)
    # They warn of absent libraries and of skipped steps, which a user cannot mend.
    for name in ('torch.onnx', 'onnxscript', 'onnx_ir'):
        logging.getLogger(name).setLevel(logging.ERROR)
    program: Any = torch.onnx.export(network, (batch,), input_names=['inputs'], verbose=False)
    onnx_ir.save(program.model, file.with_suffix(SUFFIX), external_data=file.name)


class Session:
    def __init__(self, file: Path, num_threads: int) -> None:
        runtime = import_onnxruntime()
        options = runtime.SessionOptions()
        # A batch to each core is faster than all cores on one batch.
        options.intra_op_num_threads = 1
        self._network = runtime.InferenceSession(
            file.with_suffix(SUFFIX), options, ['CPUExecutionProvider']
        )
        self.output_shape = tuple(self._network.get_outputs()[0].shape)
        self.num_streams = num_threads or os.process_cpu_count() or 1

    def run(self, batches: list[np.ndarray], destinations: list[np.ndarray]) -> None:
        def deliver(batch: np.ndarray, destination: np.ndarray) -> None:
            destination[:] = self._network.run(None, dict(inputs=batch))[0][: len(destination)]

        with ThreadPoolExecutor(self.num_streams) as streams:
            list(streams.map(deliver, batches, destinations))
