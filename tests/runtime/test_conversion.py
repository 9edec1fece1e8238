import ctypes
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from focus_mm.discovery.encoders import Arithmetic, open_encoder
from focus_mm.discovery.encoders.texts import TEXTS_TO_CONVERT
from focus_mm.runtime import by_onnx, by_openvino, conversion, converted
from focus_mm.runtime.int8 import Int8Linear, RoundedProduct, quantise_if_harmless_


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    pytest.importorskip('openvino')
    monkeypatch.setenv('FOCUS_MM_CACHE', str(tmp_path))


@pytest.fixture(params=[by_openvino, by_onnx], ids=['openvino', 'onnx'])
def library(request, monkeypatch):
    monkeypatch.setattr(conversion, 'fastest_library', lambda: request.param)
    return request.param


def only(library):
    return pytest.mark.parametrize('library', [library], indirect=True)


def test_a_network_is_converted_when_that_pays_and_again_if_damaged(
    tmp_path, tiny_encoder, library
):
    views = (
        np.random.default_rng(0).integers(0, 256, (5, 4, 4, 3), np.uint8).repeat(8, 1).repeat(8, 2)
    )
    exact, fast = (open_encoder(tiny_encoder, Arithmetic('cpu', amp)) for amp in (False, None))
    before = fast.fingerprint
    exact.expect(10_000)
    fast.expect(10)
    assert not list(tmp_path.rglob('*.bin'))
    fast.expect(10_000)
    assert fast.fingerprint != before
    assert list(tmp_path.rglob(f'*{library.SUFFIX}'))
    vectors = fast.embed(views)
    assert np.vecdot(vectors, exact.embed(views)).min() > 0.995
    np.testing.assert_array_equal(fast.embed(views[3:4]), vectors[3:4])

    (weights,) = tmp_path.rglob('*.bin')
    weights.write_bytes(weights.read_bytes()[::-1])
    converted.is_sound.cache_clear()
    again = open_encoder(tiny_encoder, Arithmetic('cpu'))
    again.expect(10_000)
    np.testing.assert_array_equal(again.embed(views), vectors)


@only(by_onnx)
def test_words_are_embedded_in_integers_and_come_out_alike(tmp_path, tiny_clip, library):
    words = [f'a photo of {number} things' for number in range(TEXTS_TO_CONVERT)]
    exact, fast = (
        open_encoder(tiny_clip, Arithmetic('cpu', amp)).texts.embed(words) for amp in (False, None)
    )
    (graph,) = tmp_path.rglob('*.onnx')
    assert b'MatMulIntegerToFloat' in graph.read_bytes()
    assert np.vecdot(exact, fast).min() > 0.995


@only(by_onnx)
def test_only_the_words_of_earlier_runs_bring_on_a_conversion(tiny_clip, monkeypatch, library):
    calls = []
    monkeypatch.setattr(conversion, 'convert', lambda *arguments: calls.append(arguments))
    monkeypatch.setattr('focus_mm.discovery.encoders.texts.TEXTS_TO_CONVERT', 3)
    first = open_encoder(tiny_clip, Arithmetic('cpu')).texts
    for word in ('fox', 'owl', 'elk', 'bee'):
        first.embed([word])
    assert not calls
    open_encoder(tiny_clip, Arithmetic('cpu')).texts.embed(['yak'])
    assert len(calls) == 1


@only(by_openvino)
def test_openvino_multiplies_in_integers(tmp_path, library):
    torch.manual_seed(0)
    network, probes = nn.Sequential(nn.Linear(64, 64)), torch.randn(8, 20, 64)
    quantise_if_harmless_(network, probes)
    conversion.convert(network, probes[:2], file := tmp_path / 'kept/a/network.bin')
    compiled = library.import_openvino().Core().compile_model(file.with_suffix('.xml'), 'CPU')
    steps = compiled.get_runtime_model().get_ops()
    facts = [step.get_rt_info() for step in steps]
    (product,) = (each for each in facts if each['layerType'].astype(str) == 'FullyConnected')
    assert product['runtimePrecision'].astype(str) in ('i8', 'u8')


@only(by_onnx)
def test_the_largest_products_do_not_overflow(tmp_path, library):
    torch.manual_seed(0)
    network, tokens = nn.Sequential(RoundedProduct(torch.randn(64, 64).sign())), torch.ones(2, 64)
    expected = network(tokens)
    conversion.convert(network, tokens, file := tmp_path / 'kept/a/network.bin')
    found = converted.ConvertedNetwork(file)(tokens.numpy())
    np.testing.assert_allclose(found, expected, atol=1e-3)


@only(by_onnx)
def test_a_failed_conversion_says_why_and_pytorch_runs(tmp_path, tiny_encoder, capsys, library):
    (tmp_path / 'networks').touch()
    views = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), np.uint8)
    exact, fast = (open_encoder(tiny_encoder, Arithmetic('cpu', amp)) for amp in (False, None))
    fast.expect(10_000)
    assert 'That failed (FileExistsError' in capsys.readouterr().err
    assert np.vecdot(fast.embed(views), exact.embed(views)).min() > 0.99


def test_a_network_that_cannot_bear_int8_keeps_its_precision():
    class Difference(nn.Module):
        def __init__(self, is_delicate):
            super().__init__()
            self.layer, self.is_delicate = nn.Linear(32, 32), is_delicate

        def forward(self, tokens):
            if self.is_delicate:
                return self.layer(tokens + 0.001 * tokens.roll(1, -1)) - self.layer(tokens)
            return self.layer(tokens)

    torch.manual_seed(0)
    for is_delicate in (False, True):
        network = Difference(is_delicate)
        quantise_if_harmless_(network, torch.randn(8, 20, 32))
        assert isinstance(network.layer, Int8Linear) != is_delicate


@pytest.mark.parametrize('name', ['by_openvino', 'by_onnx'])
def test_converting_and_running_start_no_telemetry(tmp_path, tiny_encoder, name):
    # Any attempt is stopped, and ends the process, before it can leave the machine. ONNX Runtime
    # would send from outside Python, so it may not even be imported without its switch.
    code = f"""
import os, sys
import numpy as np
watched = 'socket.connect', 'socket.getaddrinfo', 'socket.sendto', 'urllib.Request', 'os.fork'
def watch(event, details):
    is_onnx = event == 'import' and details[0].startswith('onnxruntime')
    if event in watched or (is_onnx and os.environ['ORT_DISABLE_TELEMETRY'] != '1'):
        os._exit(3)
sys.addaudithook(watch)
from focus_mm.runtime import conversion
conversion.fastest_library = lambda: conversion.{name}
from focus_mm.discovery.encoders import Arithmetic, open_encoder
encoder = open_encoder({tiny_encoder!r}, Arithmetic('cpu'))
encoder.expect(10_000)
encoder.embed(np.zeros((1, 32, 32, 3), np.uint8))
print(*sys.modules)
"""
    variables = os.environ | dict(ORT_DISABLE_TELEMETRY='0')
    modules = subprocess.check_output(
        [sys.executable, '-c', code], text=True, env=variables
    ).split()
    assert (
        dict(by_openvino='openvino.tools.ovc.telemetry_stub', by_onnx='onnxruntime')[name]
        in modules
    )
    assert not [each for each in modules if each.startswith('openvino_telemetry')]


@only(by_openvino)
@pytest.mark.skipif(sys.platform != 'linux', reason='OpenVINO sets a stack for signals on Linux')
def test_networks_that_come_and_go_leave_the_stack_for_signals_alone(tmp_path, library):
    def stack():
        description = ctypes.create_string_buffer(24)
        ctypes.CDLL(None).sigaltstack(None, description)
        return description.raw[:8]

    conversion.convert(nn.Linear(4, 4), torch.zeros(2, 4), file := tmp_path / 'kept/a/network.bin')
    first = converted.ConvertedNetwork(file)
    before = stack()
    second = converted.ConvertedNetwork(file)
    assert stack() == before
    del first, second
    assert stack() == before
