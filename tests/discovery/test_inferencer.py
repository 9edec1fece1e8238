import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from focus_mm.apis import DiscoveryInferencer
from focus_mm.discovery import joining
from focus_mm.discovery.encoders import Encoder
from focus_mm.errors import InputError


class Pixels(Encoder):
    """Sees an image's mean colour, or only noise, and counts the images that it is shown."""

    size, width, weights = (8, 8), 8, ''

    def __init__(self, name, is_blind=False):
        self.name, self.is_blind, self.seen = name, is_blind, 0

    @property
    def fingerprint(self):
        return self.name

    def embed(self, views):
        self.seen += len(views)
        noise = np.stack([np.random.default_rng(each.ravel()).normal(size=8) for each in views])
        colours = np.pad(views.mean(axis=(1, 2)) - 140, ((0, 0), (0, 5)))
        vectors = noise if self.is_blind else colours + noise
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype('f4')


def using(*encoders, tiny_encoder):
    inferencer = DiscoveryInferencer(tiny_encoder)
    inferencer.encoders = list(encoders)
    return inferencer


def test_a_checkpoint_alone_names_its_classes(tmp_path, checkpoint, data_root):
    saved = torch.load(checkpoint)
    saved['focus_mm']['model']['backbone']['pretrained'] = 'no/such/file'
    torch.save(saved, tmp_path / 'alone.pth')
    inferencer = DiscoveryInferencer(pretrained=tmp_path / 'alone.pth', amp=False)
    result = inferencer(data_root / 'drawing', num_clusters=4)
    known = {(row['path'].split('/')[0], row['name']) for row in result if row['status'] == 'known'}
    assert known == {('blue', 'blue'), ('green', 'green')}


def test_a_list_of_files_gives_one_dict_an_image(tiny_weights, data_root):
    files = [data_root / 'night/red/1.png', data_root / 'night/blue/0.png']
    result = DiscoveryInferencer(tiny_weights)(files, num_clusters=1)
    assert [(row['path'], row['name']) for row in result] == [
        ('red/1.png', 'cluster_0'),
        ('blue/0.png', 'cluster_0'),
    ]


def test_only_new_or_changed_images_are_embedded_again(tmp_path, tiny_encoder, data_root):
    folder = shutil.copytree(data_root / 'night', tmp_path / 'images')
    inferencer = using(encoder := Pixels('colours'), tiny_encoder=tiny_encoder)
    first = inferencer(folder, num_clusters=4)
    shutil.copy(folder / 'yellow/7.png', folder / 'blue/0.png')
    second = inferencer(folder, num_clusters=2)
    assert encoder.seen == 32 + 1
    np.testing.assert_array_equal(second.embeddings, first.embeddings[[31, *range(1, 32)]])


def test_an_encoder_that_adds_nothing_sees_only_the_sample(
    tmp_path, tiny_encoder, make_domain, monkeypatch
):
    monkeypatch.setattr(joining, 'SAMPLE_SIZE', 80)
    blind, seeing = Pixels('noise', is_blind=True), Pixels('colours')
    result = using(blind, seeing, tiny_encoder=tiny_encoder)(make_domain(tmp_path, count=30))
    assert (blind.seen, seeing.seen) == (80, 120)
    assert [member.share for member in result.joint.members] == [0, 1]
    assert len({(row['path'].split('/')[0], row['cluster']) for row in result}) == 4


@pytest.mark.parametrize('weights', ['tiny_encoder', 'tiny_weights'])
def test_a_subject_at_one_end_of_a_long_picture_is_seen(tmp_path, request, weights):
    for colour in ('red', 'blue'):
        image = Image.new('RGB', (300, 60), 'white')
        image.paste(colour, (0, 0, 40, 60))
        image.save(tmp_path / f'{colour}.png')
    red, blue = DiscoveryInferencer(request.getfixturevalue(weights))(tmp_path).embeddings
    assert red @ blue < 0.999


def test_a_labelled_image_keeps_its_label_however_it_looks(tmp_path, tiny_encoder, data_root):
    labelled = shutil.copytree(data_root / 'photo', tmp_path / 'labelled')
    shutil.copy(data_root / 'drawing/blue/3.png', labelled / 'green/odd.png')
    rows = DiscoveryInferencer(tiny_encoder)(data_root / 'drawing', labelled)
    names = [row['name'] for row in rows if row['path'].startswith('blue')]
    assert (names[3], max(names, key=names.count)) == ('green', 'blue')


def test_words_need_an_encoder_that_knows_them(tiny_encoder, data_root):
    with pytest.raises(InputError, match='need an image-text model'):
        DiscoveryInferencer(tiny_encoder)(data_root / 'night', classes=['red', 'blue'])


def test_a_run_does_without_a_cache_that_cannot_be_written(
    tmp_path, tiny_encoder, data_root, monkeypatch
):
    (tmp_path / 'file').touch()
    monkeypatch.setenv('FOCUS_MM_CACHE', str(tmp_path / 'file'))
    assert DiscoveryInferencer(tiny_encoder)(data_root / 'night').clustering.num_clusters == 4
