import numpy as np
import pytest
from PIL import Image

from focus_mm.apis import DiscoveryInferencer
from focus_mm.discovery.encoders import Arithmetic, open_encoder
from focus_mm.runtime import by_onnx, conversion


@pytest.fixture(scope='module', params=['tiny_encoder', 'tiny_weights'])
def converted(request, tmp_path_factory):
    """The name of an encoder that runs in 8 bits."""
    pytest.importorskip('onnxruntime')
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv('FOCUS_MM_CACHE', str(tmp_path_factory.mktemp('cache')))
        patch.setattr(conversion, 'fastest_library', lambda: by_onnx)
        name = str(request.getfixturevalue(request.param))
        open_encoder(name, Arithmetic('cpu')).expect(10_000)
        yield name


def write_tints(folder, levels):
    folder.mkdir()
    for level in levels:
        Image.new('RGB', (32, 32), (level, 200, 200)).save(folder / f'{level}.png')
    return folder


def test_only_a_folder_of_like_images_does_without_8_bits(tmp_path, converted, data_root, capsys):
    alike = write_tints(tmp_path / 'alike', range(190, 200))
    inferencer = DiscoveryInferencer(converted, device='cpu')
    unrounded = DiscoveryInferencer(converted, device='cpu')
    unrounded.encoders = [unrounded.encoders[0].unrounded]
    np.testing.assert_array_equal(inferencer(alike).embeddings, unrounded(alike).embeddings)
    assert capsys.readouterr().err.count('does without 8 bits') == 1

    varied = data_root / 'night'
    assert (inferencer(varied).embeddings != unrounded(varied).embeddings).any()
    assert 'does without 8 bits' not in capsys.readouterr().err


def test_added_images_get_the_precision_of_their_result(tmp_path, converted, run):
    alike, out = write_tints(tmp_path / 'alike', range(190, 200)), tmp_path / 'out'
    run('discover', alike, '--out', out, '--backbone', converted, '--device', 'cpu')
    run('add', out, write_tints(tmp_path / 'new', [190]), '--device', 'cpu')
    embeddings = np.load(out / 'embeddings.npz')['embeddings']
    np.testing.assert_allclose(embeddings[-1], embeddings[0], atol=1e-5)
