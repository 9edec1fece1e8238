import csv
import shutil

import pytest
import torch

from focus_mm import apis
from focus_mm.datasets import views


@pytest.fixture
def root(tmp_path, data_root):
    return shutil.copytree(data_root / 'photo', tmp_path / 'data/photo').parent


@pytest.fixture
def run(tmp_path, make_config, root, monkeypatch):
    """Train, and return the weights and how often an image was decoded for training."""
    decoded, shrink = [], views.RandomViews.shrink
    monkeypatch.setattr(
        views.RandomViews,
        'shrink',
        lambda self, image: decoded.append(image.size) or shrink(self, image),
    )

    def train(options=None):
        decoded.clear()
        settings = {
            'train_dataloader.dataset.data_root': str(root),
            'default_hooks.images.folder': str(tmp_path / 'cache'),
            'val_cfg': None,
            'val_dataloader': None,
            'val_evaluator': None,
        }
        checkpoint = apis.train(make_config(tmp_path / 'run', settings | (options or {})))
        return torch.load(checkpoint)['state_dict'], decoded.count((48, 40))

    return train


def test_no_state_of_the_cache_changes_a_weight(tmp_path, run):
    uncached, _ = run({'default_hooks.images.max_gib': 0})
    assert not list((tmp_path / 'cache/images').iterdir())
    partly, _ = run({'default_hooks.images.max_gib': 30_000 / 2**30})
    files = list((tmp_path / 'cache/images').iterdir())
    assert len(files) == 30_000 // (48 * 40 * 3)
    files[0].write_bytes(files[0].read_bytes()[:200])
    content = bytearray(files[1].read_bytes())
    content[-100] ^= 255
    files[1].write_bytes(content)
    mended, _ = run()
    warm, decoded = run()
    assert not decoded
    (tmp_path / 'file').touch()
    unwritable, _ = run({'default_hooks.images.folder': str(tmp_path / 'file')})
    for weights in (partly, mended, warm, unwritable):
        torch.testing.assert_close(weights, uncached, rtol=0, atol=0)


def test_an_edited_image_or_another_crop_is_decoded_again(run, root):
    run()
    shutil.copy(root / 'photo/blue/1.png', root / 'photo/blue/0.png')
    # Each is decoded once more, to judge the size of all.
    assert run()[1] == 2
    assert run({'train_dataloader.dataset.pipeline.0.scale': (0.2, 1.0)})[1] == 32


def test_an_unreadable_image_is_listed_and_training_goes_on_without_it(tmp_path, run, root):
    broken = root / 'photo/green/5.png'
    broken.write_text('not an image')
    with_broken, _ = run()
    (listing,) = tmp_path.glob('run/*/skipped.csv')
    assert [row['path'] for row in csv.DictReader(listing.read_text().splitlines())] == [
        str(broken)
    ]
    broken.unlink()
    torch.testing.assert_close(with_broken, run()[0], rtol=0, atol=0)
