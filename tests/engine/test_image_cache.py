import shutil

import pytest
import torch

from focus_mm import apis
from focus_mm.datasets import views
from focus_mm.utils.errors import InputError


@pytest.fixture
def root(tmp_path, data_root):
    return shutil.copytree(data_root / 'photo', tmp_path / 'data/photo').parent


@pytest.fixture
def run(tmp_path, make_config, root, monkeypatch):
    """Train, and return the weights and the number of images decoded for training."""
    decoded, decode = [], views.RandomViews.decode
    monkeypatch.setattr(
        views.RandomViews, 'decode', lambda self, path: decoded.append(path) or decode(self, path)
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
        return torch.load(checkpoint)['state_dict'], set(decoded)

    return train


def test_no_state_of_the_cache_changes_a_weight(tmp_path, run):
    uncached, _ = run({'default_hooks.images.max_gib': 0})
    assert not list((tmp_path / 'cache/images').iterdir())
    partly, _ = run({'default_hooks.images.max_gib': 30_000 / 2**30})
    files = list((tmp_path / 'cache/images').iterdir())
    assert len(files) == 30_000 // (48 * 40 * 3)
    files[0].write_bytes(files[0].read_bytes()[:200])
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
    assert run()[1] == {str(root / 'photo/blue/0.png')}
    assert len(run({'train_dataloader.dataset.pipeline.0.scale': (0.2, 1.0)})[1]) == 16


def test_an_unreadable_image_is_named_before_the_first_step(run, root, with_hook):
    (root / 'photo/green/5.png').write_text('not an image')
    steps = []
    with pytest.raises(InputError, match=r'Cannot read .*green/5\.png'):
        run(with_hook(steps.append))
    assert not steps
