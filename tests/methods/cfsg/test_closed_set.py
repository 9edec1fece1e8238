import numpy as np
import pytest
from PIL import Image

from focus_mm.errors import InputError
from focus_mm.methods.cfsg import ClosedSetDataset, SquashedCenterView


def originals(dataset, domain, is_reference=False):
    records = map(dataset.get_data_info, range(len(dataset)))
    return {
        record['original']
        for record in records
        if (record['domain'], record['is_reference']) == (domain, is_reference)
    }


def test_training_tuning_and_scored_originals_are_apart(tmp_path, make_domain):
    for domain in ('photo', 'copy', 'own'):
        make_domain(tmp_path / domain)
    for file in list(tmp_path.glob('own/*/*')):
        file.rename(file.with_stem(f'own_{file.stem}'))
    settings = dict(data_root=tmp_path, source='photo', holdout=0.3, tuning=0.3, num_known=2)
    train = ClosedSetDataset(**settings)
    test = ClosedSetDataset(split='test', targets=['photo', 'copy', 'own'], **settings)
    assert len(train.metainfo['classes']) == 4
    groups = originals(train, 'photo'), originals(test, 'photo', True), originals(test, 'photo')
    assert all(groups)
    assert sum(map(len, groups)) == len(set.union(*groups)) == 32
    assert originals(test, 'copy') == originals(test, 'photo')
    assert len(originals(test, 'own')) == 32


def test_a_class_that_the_source_lacks_is_refused(data_root):
    with pytest.raises(InputError, match="'red' has no training image"):
        ClosedSetDataset(data_root=data_root, source='photo')


def test_a_squashed_view_is_the_centre_of_a_256_pixel_square(tmp_path):
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(90, 300, 3), dtype='u1'))
    image.save(tmp_path / 'wide.png')
    (view,) = SquashedCenterView()(dict(img_path=tmp_path / 'wide.png'))['inputs']
    expected = image.resize((256, 256)).crop((16, 16, 240, 240))
    assert np.array_equal(view.permute(1, 2, 0), expected)
