import json
import shutil

import numpy as np
import open_clip
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_file
from torch.nn.functional import normalize

from focus_mm.apis import DiscoveryInferencer
from focus_mm.discovery import batches
from focus_mm.discovery.encoders import Arithmetic, downloads, open_encoder
from focus_mm.errors import InputError

EXACT = Arithmetic(amp=False)


def views(side):
    return np.random.default_rng(0).integers(0, 256, (3, side, side, 3), np.uint8)


def test_an_image_text_model_gives_what_its_library_gives(tiny_clip):
    model, prepare = open_clip.create_model_from_pretrained(f'local-dir:{tiny_clip}')
    encoder, texts = open_encoder(tiny_clip, EXACT), ['a cat', 'a dog']
    with torch.no_grad():
        images = model.encode_image(torch.stack([prepare(Image.fromarray(v)) for v in views(24)]))
        words = model.encode_text(open_clip.get_tokenizer(f'local-dir:{tiny_clip}')(texts))
    np.testing.assert_allclose(encoder.embed(views(24)), normalize(images), atol=1e-5)
    np.testing.assert_allclose(encoder.texts.embed(texts), normalize(words), atol=1e-5)


def test_the_processes_that_feed_a_gpu_give_what_threads_do(tiny_encoder, data_root, monkeypatch):
    encoder = open_encoder(tiny_encoder, EXACT)
    files = [*sorted(data_root.rglob('*.png'))[:40], data_root / 'gone.png']
    [by_threads] = batches.compute(files, [encoder], None, 64)
    encoder.is_on_gpu = True
    monkeypatch.setattr(batches, 'FILES_FOR_PROCESSES', 1)
    monkeypatch.delattr(batches, 'map_ahead')
    [by_processes] = batches.compute(files, [encoder], None, 64)
    np.testing.assert_allclose(by_processes.vectors, by_threads.vectors, atol=1e-5)
    assert by_processes.unreadable == {40: 'No such file or directory'}


def test_any_timm_model_brings_its_own_size_and_normalisation(tmp_path):
    model = timm.create_model('resnet10t', num_classes=0).eval()
    save_file(model.state_dict(), tmp_path / 'model.safetensors')
    stated = dict(input_size=[3, 40, 40], mean=[0.0] * 3, std=[2.0] * 3)
    config = dict(architecture='resnet10t', pretrained_cfg=stated)
    (tmp_path / 'config.json').write_text(json.dumps(config))
    encoder = open_encoder(str(tmp_path / 'model.safetensors'), EXACT)
    with torch.no_grad():
        expected = normalize(model(torch.from_numpy(views(40)).permute(0, 3, 1, 2) / 510))
    assert (encoder.size, open_encoder(f'{tmp_path}@64', EXACT).size) == ((40, 40), (64, 64))
    np.testing.assert_allclose(encoder.embed(views(40)), expected, atol=1e-5)


def test_the_fingerprint_follows_the_output_and_not_the_place(tmp_path, tiny_encoder):
    first, copy = (
        open_encoder(tiny_encoder, EXACT),
        shutil.copytree(tiny_encoder, tmp_path / 'copy'),
    )
    assert open_encoder(str(copy), EXACT).fingerprint == first.fingerprint
    assert open_encoder(str(copy), Arithmetic(amp=True)).fingerprint != first.fingerprint
    (copy / 'config.json').write_text((copy / 'config.json').read_text().replace('0.25', '0.3'))
    assert open_encoder(str(copy), EXACT).fingerprint != first.fingerprint


def test_several_encoders_and_a_checkpoint_are_joined(
    tiny_encoder, tiny_clip, checkpoint, data_root
):
    inferencer = DiscoveryInferencer([tiny_encoder, checkpoint, tiny_clip])
    result = inferencer(data_root / 'night', vocabulary=['ant', 'bee'])
    assert result.embeddings.shape[1] == sum(encoder.width for encoder in inferencer.encoders)
    np.testing.assert_allclose(np.linalg.norm(result.embeddings, axis=1), 1, atol=1e-3)
    assert set(result.knowledge.words.names) == {'ant', 'bee'}


def test_a_rerun_looks_at_words_that_were_added_to_a_long_list(tiny_clip, data_root, monkeypatch):
    monkeypatch.setattr('focus_mm.discovery.vocabulary.MOST_WORDS_AT_ONCE', 2)
    monkeypatch.setattr('focus_mm.discovery.vocabulary.FIRST_WORDS', 2)
    inferencer = DiscoveryInferencer(tiny_clip)
    inferencer(data_root / 'night', vocabulary=['ant', 'bee'])
    result = inferencer(data_root / 'night', vocabulary=['ant', 'bee', 'newt'])
    assert set(result.knowledge.words.names) == {'ant', 'bee', 'newt'}


def test_a_download_says_first_how_large_it_is(monkeypatch, capsys):
    size = type('Metadata', (), dict(size=1431 * 2**20))
    monkeypatch.setattr(downloads.hub, 'get_hf_file_metadata', lambda _: size)
    monkeypatch.setattr(downloads.hub, 'hf_hub_download', lambda *_: capsys.readouterr().err)
    assert '1,431 MiB' in str(downloads.fetch('nobody/nothing', ['model.safetensors']))


@pytest.mark.parametrize(
    ('name', 'cause'),
    [
        ('vit_small_patch14_dinov2.none', 'It has: vit_small_patch14_dinov2.lvd142m'),
        ('nobody/nothing', 'give the folder as --backbone'),
        ('resnet18.a1_in1k', 'Without a network'),
        ('nothing', 'neither a file, nor a timm name'),
        ('epoch_1.pth', 'not found'),
    ],
)
def test_a_name_that_cannot_be_opened_says_why(tmp_path, monkeypatch, name, cause):
    monkeypatch.setattr('huggingface_hub.constants.HF_HUB_OFFLINE', True)
    monkeypatch.setattr('huggingface_hub.constants.HF_HUB_CACHE', str(tmp_path))
    with pytest.raises(InputError, match=cause):
        open_encoder(name, EXACT)
