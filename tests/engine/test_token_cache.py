import os
import re
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from focus_mm import apis
from focus_mm.datasets.views import CenterView
from focus_mm.models.backbones import DiscoveryViT


@pytest.fixture
def cached(tmp_path):
    return dict(custom_hooks=[dict(type='focus_mm.TokenCacheHook', folder=str(tmp_path / 'cache'))])


@pytest.fixture
def views_computed(tmp_path, make_config, cached, capsys):
    def run(options=None):
        apis.test(make_config(tmp_path / 'run', cached | (options or {})))
        return int(re.search(r'Computing (\d+) of', capsys.readouterr().out)[1])

    return run


def test_a_cached_bank_trains_as_an_uncached_one(tmp_path, make_config, cached):
    bank = {'train_dataloader.sampler.bank_size': 3}
    uncached = dict(custom_hooks=[dict(type='focus_mm.TokenCacheHook', max_gib=0)])
    paths = [
        apis.train(make_config(tmp_path / str(index), options, 'focus_vitb16_cars_real'))
        for index, options in enumerate([bank | uncached, bank | cached])
    ]
    assert len(list((tmp_path / 'cache/tokens').iterdir())) == 16 * 3 + 64 + 16
    plain, fast = (torch.load(path)['state_dict'] for path in paths)
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)


def test_only_an_edited_image_is_computed_again(tmp_path, data_root, views_computed):
    copy = shutil.copytree(data_root, tmp_path / 'data')
    options = {'train_dataloader.dataset.data_root': str(copy)}
    assert [views_computed(options), views_computed(options)] == [80, 0]
    image = copy / 'night/red/0.png'
    before = image.stat()
    image.write_bytes(image.read_bytes())
    os.utime(image, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert views_computed(options) == 1


def test_damaged_entries_are_made_again(tmp_path, views_computed):
    views_computed()
    cut, flipped, zeroed, swapped, other, *_ = files = list(tmp_path.glob('cache/tokens/*.bin'))
    whole = [file.read_bytes() for file in files]
    cut.write_bytes(whole[0][:100])
    flipped.write_bytes(bytes([whole[1][0] ^ 1]) + whole[1][1:])
    zeroed.write_bytes(bytes(len(whole[2])))
    swapped.write_bytes(other.read_bytes())
    assert views_computed() == 4
    assert cut.stat().st_size == len(whole[0])
    assert views_computed() == 0


def test_a_cache_that_is_deleted_during_a_run_changes_nothing(
    tmp_path, make_config, cached, with_hook
):
    def weights(name, action):
        hooks = dict(custom_hooks=cached['custom_hooks'] + with_hook(action)['custom_hooks'])
        options = hooks | {'train_dataloader.sampler.bank_size': 3, 'model.amp': False}
        return torch.load(apis.train(make_config(tmp_path / name, options)))['state_dict']

    def delete_some(_):
        for file in list(tmp_path.glob('cache/tokens/*.bin'))[::2]:
            file.unlink()

    kept, deleted = weights('kept', lambda _: None), weights('deleted', delete_some)
    torch.testing.assert_close(deleted, kept, atol=1e-4, rtol=1e-4)


def test_other_weights_crops_or_precision_miss(tmp_path, tiny_weights, views_computed):
    weights = load_file(tiny_weights)
    weights['blocks.0.mlp.fc2.bias'][0] += 1
    save_file(weights, tmp_path / 'other.safetensors')
    assert views_computed() == 80
    for options in (
        {'model.backbone.pretrained': str(tmp_path / 'other.safetensors')},
        {'test_dataloader.dataset.pipeline.0.crop': 1.0},
        {'model.data_preprocessor.mean': (0.5, 0.5, 0.5)},
        {'model.amp': True},
    ):
        assert views_computed(options) == 80


def test_data_over_the_limit_runs_uncached(tmp_path, make_config, cached, capsys):
    cached['custom_hooks'][0]['max_gib'] = 1e-6
    assert apis.test(make_config(tmp_path, cached)) == apis.test(make_config(tmp_path))
    assert 'Not caching' in capsys.readouterr().out
    assert not list((tmp_path / 'cache/tokens').iterdir())


@pytest.mark.parametrize(('interval', 'fills'), [(1, 1), (1000, 0)])
def test_by_default_validation_is_cached_if_it_repeats(
    tmp_path, make_config, monkeypatch, capsys, interval, fills
):
    monkeypatch.setenv('FOCUS_MM_CACHE', str(tmp_path / 'cache'))
    apis.train(make_config(tmp_path, {'train_cfg.val_interval': interval}))
    assert capsys.readouterr().out.count('Computing 80 of 80 views') == fills
    assert not list(tmp_path.glob('cache/tokens/*.lease'))


def test_code_that_gives_other_tokens_misses(views_computed, monkeypatch):
    assert views_computed() == 80
    cut, run_prefix = CenterView.cut, DiscoveryViT.run_prefix
    monkeypatch.setattr(CenterView, 'cut', lambda *call: cut(*call))
    assert views_computed() == 0
    monkeypatch.setattr(CenterView, 'cut', lambda *call: cut(*call).flip(-1))
    assert views_computed() == 80
    monkeypatch.setattr(DiscoveryViT, 'run_prefix', lambda *call: 2 * run_prefix(*call))
    assert views_computed() == 80


def test_a_change_of_permissions_does_not_stop_a_run(tmp_path, make_config, data_root, with_hook):
    root = shutil.copytree(data_root, tmp_path / 'data')
    options = with_hook(lambda _: (root / 'photo/blue/0.png').chmod(0o600))
    options['train_dataloader.sampler.bank_size'] = 2
    options['train_dataloader.dataset.data_root'] = str(root)
    assert apis.train(make_config(tmp_path / 'run', options)).name == 'epoch_2.pth'
