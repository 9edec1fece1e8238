"""The baselines that also train on the unlabelled target."""

import shutil

import numpy as np
import pytest
import torch

from focus_mm import apis
from focus_mm.datasets import TriDomainDataset, ViewSampler
from focus_mm.engine.checkpoints import read_checkpoint

METHODS = dict(
    cms={},
    hypcd={'model.head.hidden_channels': 32},
    palgcd={},
    cdad_target={'model.head.width': 64},
    # Random weights are a misleading teacher.
    tether_target={'model.head': dict(teacher=None, loss_weights=dict(tether=0.1))},
)


@pytest.fixture
def config(tmp_path, make_config):
    def make(method, folder, options):
        data = dict(targets='night', unlabelled=True)
        options = {
            f'train_dataloader.dataset.{key}': value for key, value in data.items()
        } | options
        cfg = make_config(
            tmp_path / folder, METHODS[method] | options, f'{method}_vitb16_cars_real'
        )
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
        return cfg

    return make


@pytest.mark.parametrize('world_size', [1, 2, 3])
def test_half_of_each_joint_batch_is_labelled(data_root, monkeypatch, world_size):
    dataset = TriDomainDataset(data_root, 'photo', unlabelled=True)

    def epoch(number):
        shares = []
        for rank in range(world_size):
            place = rank, world_size
            monkeypatch.setattr('mmengine.dataset.sampler.get_dist_info', lambda at=place: at)
            sampler = ViewSampler(dataset, seed=0)
            sampler.set_epoch(number)
            shares.append([draw.image for draw in sampler])
            assert len(shares[-1]) == len(sampler)
        return np.array(shares)

    # The first 16 of the 80 images are labelled.
    images = epoch(0)
    for start in range(0, 24, 4):
        assert (images[:, start : start + 4] < 16).mean() == 0.5
    counts = np.bincount(images.ravel())
    assert set(counts[:16]) == {2, 3}
    assert counts[16:].max() == 1
    assert set(epoch(1).ravel()) != set(images.ravel())


@pytest.mark.parametrize('method', METHODS)
def test_weights_follow_neither_the_targets_folders_nor_a_resume(
    tmp_path, config, data_root, method
):
    scrambled = shutil.copytree(data_root, tmp_path / 'scrambled')
    files = sorted(scrambled.glob('night/*/*.png'))
    for number, file in enumerate(files):
        file.rename(files[number * 7 % 32].parent / f'moved_{number}.png')
    options = {
        'train_dataloader.sampler.bank_size': 3,
        'default_hooks.checkpoint.max_keep_ckpts': -1,
    }
    whole = apis.train(config(method, 'whole', options))
    changes = dict(
        moved={'train_dataloader.dataset.data_root': str(scrambled)},
        resumed=dict(resume=True, load_from=str(whole.with_name('epoch_1.pth'))),
    )
    for name, change in changes.items():
        other = apis.train(config(method, name, options | change))
        weights = [read_checkpoint(path)['state_dict'] for path in (whole, other)]
        torch.testing.assert_close(*weights, rtol=0, atol=0)


@pytest.mark.parametrize('method', METHODS)
def test_a_method_learns_what_untrained_weights_cannot_see(config, learning, method):
    cfg = config(method, 'run', learning)
    untrained, trained = (apis.test(cfg, weights) for weights in (None, apis.train(cfg)))
    assert untrained['clustering/night/kmeans/all'] < 65
    assert trained['clustering/night/kmeans/all'] > 90
