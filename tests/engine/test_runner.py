"""Our runner, under our commands and under mmpretrain's own scripts."""

import json
import runpy
import sys
from pathlib import Path

import mmpretrain
import pytest
import torch
from mmengine import Config
from mmengine.runner import Runner

from focus_mm import apis
from focus_mm.cli import main
from focus_mm.datasets import TriDomainDataset
from focus_mm.engine.checkpoints import read_checkpoint
from focus_mm.engine.config.completion import drop_validation, without_pretrained
from focus_mm.engine.config.files import shipped_configs
from focus_mm.engine.loading import load_trained
from focus_mm.engine.runner import FocusRunner
from focus_mm.errors import InputError
from focus_mm.models.backbones import backbone_config
from focus_mm.models.hooked import progress_of_runner
from focus_mm.models.necks import part_necks
from focus_mm.registry import REGISTRIES
from focus_mm.utils.settings import typed_settings

TOOLS = Path(mmpretrain.__file__).parent / '.mim/tools'
TINY_VIT = dict(embed_dims=16, num_layers=2, num_heads=1, feedforward_channels=16)
WIDE_NECKS = 'ClsNeck', 'DCPDNeck'
WIDE_HEADS = '.GCDHead', 'SelExHead', 'SieveHead', 'DG2CDHead'
# One of each method. The others differ from these only in their data and their backbone's size.
ONE_OF_EACH = [
    name
    for name in shipped_configs()
    if name.endswith(('vitb16_cars_real', 'r50_cub_paintings_photo')) and 'vit_vit' not in name
]


def weights(path):
    return read_checkpoint(path)['state_dict']


@pytest.fixture
def shrunk(tmp_path, data_root, tiny_weights):
    """Return the options that put a shipped config on a tiny backbone and the discs."""
    (tmp_path / 'tree.csv').write_text('blue,cool\ngreen,cool\nred,warm\nyellow,warm\n')

    def options(name):
        cfg = apis.load_config(name)
        data = dict(data_root=str(data_root), benchmark=None, source='drawing', targets='night')
        if cfg.train_dataloader.dataset.get('extra_domains'):
            data |= dict(source='photo', extra_domains='drawing')
        backbone = dict(model_name='test_resnet')
        if 'arch' in cfg.model.backbone:
            backbone = dict(arch=TINY_VIT)
        changes = {
            'model.backbone': backbone | dict(pretrained=None, img_size=32),
            'train_dataloader.dataset': data,
            'train_dataloader.batch_size': 16,
            'train_cfg.max_epochs': 1,
            'hierarchy': str(tmp_path / 'tree.csv'),
        }
        for stage in ('train', 'val', 'test'):
            changes[f'{stage}_dataloader.num_workers'] = 0
        if cfg.model.head.type.endswith(WIDE_HEADS):
            changes['model.head.width'] = 32
        if cfg.model.get('neck', {}).get('type', '').endswith(WIDE_NECKS):
            changes['model.neck.hidden_channels'] = 32
        if cfg.model.head.type.endswith('TetherHead'):
            changes['model.head.teacher'] = tiny_weights
        if 'arch' in cfg.model.backbone:
            changes['test_evaluator.protocols'] = changes['val_evaluator.protocols'] = 'kmeans'
        return changes

    return options


@pytest.fixture
def mmpretrains(monkeypatch):
    def run(script, *arguments):
        monkeypatch.setenv('LOCAL_RANK', '0')
        monkeypatch.setattr(sys, 'argv', [script, *map(str, arguments)])
        runpy.run_path(str(TOOLS / script), run_name='__main__')

    return run


def write_config(file, name, options):
    """Inherit a shipped config by its path, as a user of mmpretrain's scripts would."""
    changes = Config()
    changes.merge_from_dict(options)
    text = f'_base_ = {str(shipped_configs()[name])!r}\n{changes.pretty_text}'
    file.write_text(text.replace('arch=dict(', 'arch=dict(_delete_=True, '))
    return file


@pytest.mark.parametrize('name', ONE_OF_EACH)
def test_mmpretrains_scripts_train_and_test_a_shipped_config(tmp_path, shrunk, mmpretrains, name):
    (work := tmp_path / 'work').mkdir()
    config = write_config(work / 'mine.py', name, shrunk(name))
    text = config.read_text()
    mmpretrains('train.py', config, '--work-dir', work)
    mmpretrains(
        'test.py', config, work / 'epoch_1.pth', '--work-dir', work, '--out', work / 'o.pkl'
    )
    tested, validated = (
        json.loads((work / f'{each}results.json').read_text()) for each in ('', 'val_')
    )
    assert tested['night'] == validated['night']
    assert tested['meta']['weights'] == str(work / 'epoch_1.pth')
    assert config.read_text() == text


def test_mmpretrains_flags_train_as_ours_do(tmp_path, make_config, mmpretrains):
    make_config(tmp_path).dump(config := tmp_path / 'tiny.py')
    main(['train', str(config), '--amp', '--work-dir', str(tmp_path / 'ours')])
    theirs = [config, '--amp', '--work-dir', tmp_path / 'theirs']
    mmpretrains('train.py', *theirs, '--cfg-options', 'default_hooks.checkpoint.max_keep_ckpts=2')
    (tmp_path / 'theirs/epoch_2.pth').unlink()
    mmpretrains('train.py', *theirs, '--resume')
    both = (weights(tmp_path / each / 'epoch_2.pth') for each in ('ours', 'theirs'))
    torch.testing.assert_close(*both, rtol=0, atol=0)


@pytest.mark.parametrize('name', shipped_configs())
def test_the_registry_builds_a_shipped_model(name):
    settings = without_pretrained(apis.load_config(name).model)
    if 'arch' in settings['backbone']:
        settings['backbone']['arch'] = TINY_VIT
    elif 'siglip2' in name:
        settings['backbone']['model_args'] = dict(embed_dim=48, depth=2)
    elif name != 'cfsg_r50_cub_paintings_photo':
        settings['backbone']['model_name'] = 'test_resnet'
    if str((settings.get('head') or {}).get('type')).endswith(WIDE_HEADS):
        settings['head']['width'] = 128
    if (settings.get('neck') or {}).get('type', '').endswith(WIDE_NECKS):
        settings['neck']['hidden_channels'] = 32
    model = mmpretrain.registry.MODELS.build(settings)
    assert (model.head is None) == name.startswith('vit_vit')


@pytest.mark.parametrize(
    'method',
    ['focus_plus_vitb16_cars_real', 'palgcd_vitb16_cars_real', 'cfsg_r50_cub_paintings_photo'],
)
def test_a_subclass_of_every_part_works_as_its_parent(tmp_path, shrunk, monkeypatch, method):
    cfg = apis.load_config(write_config(tmp_path / 'mine.py', method, shrunk(method)))
    cfg.work_dir = str(tmp_path / 'parents')
    parents = apis.train(cfg)

    def hand_on(parent):
        def __init__(self, *arguments, **settings):
            parent.__init__(self, *arguments, **settings)

        return dict(__init__=__init__)

    for settings in typed_settings(cfg._cfg_dict):
        name = settings['type'].removeprefix('focus_mm.')
        for registry in REGISTRIES:
            if parent := registry.module_dict.get(name):
                child = type(f'My{name}', (parent,), hand_on(parent))
                monkeypatch.setitem(registry.module_dict, f'My{name}', child)
                settings['type'] = f'focus_mm.My{name}'
    assert cfg.test_dataloader.dataset.type.startswith('focus_mm.My')
    cfg.work_dir = str(tmp_path / 'children')
    children = apis.train(cfg)
    torch.testing.assert_close(weights(children), weights(parents), rtol=0, atol=0)
    apis.test(cfg, children)
    scores = (
        json.loads(file.read_text())['mean']
        for file in (children.with_name('results.json'), parents.with_name('val_results.json'))
    )
    assert next(scores) == next(scores)
    if 'cfsg' in method:
        assert apis.export(children, tmp_path / 'model.pt2')['classes'][0] == 'blue'
    else:
        assert len(load_trained(children).references.classes) == 4


@pytest.mark.parametrize(
    ('method', 'hook', 'name'),
    [
        ('hyp_gcd', 'schedule', 'ScheduleHook'),
        ('palgcd', 'stages', 'TwoStageHook'),
        ('cms', 'source', 'SourceHook'),
    ],
)
def test_a_part_gets_its_hook_or_is_refused(tmp_path, make_config, method, hook, name):
    options = {'model.head.width': 32} if method == 'hyp_gcd' else {}
    cfg = make_config(tmp_path / 'whole', options, f'{method}_vitb16_cars_real')
    drop_validation(cfg)
    whole = apis.train(cfg)
    del cfg.default_hooks[hook]
    cfg.work_dir = str(tmp_path / 'without')
    torch.testing.assert_close(weights(apis.train(cfg)), weights(whole), rtol=0, atol=0)

    saved = Config.fromfile(whole.with_name('config.py'))
    del saved.default_hooks[hook]
    saved.update(work_dir=str(tmp_path / 'plain'), experiment_name=f'plain_{method}')
    with pytest.raises(InputError, match=f'needs focus_mm.{name}'):
        Runner.from_cfg(saved).train()


def test_a_plain_runner_anneals_a_part_neck_without_the_hook(tmp_path, checkpoint, monkeypatch):
    seen, route = [], part_necks.route
    monkeypatch.setattr(part_necks, 'route', lambda *call: seen.append(call[1]) or route(*call))
    saved = Config.fromfile(checkpoint.with_name('config.py'))
    del saved.default_hooks['schedule']
    saved.update(work_dir=str(tmp_path), experiment_name='plain_neck')
    Runner.from_cfg(saved).train()
    assert list(filter(None, seen)) == pytest.approx([0.2 ** (step / 3) for step in range(4)])
    assert progress_of_runner() is None


def test_a_plain_runner_with_our_hooks_needs_no_test_loader(tmp_path, checkpoint):
    cfg = Config.fromfile(checkpoint.with_name('config.py'))
    drop_validation(cfg)
    cfg.update(test_cfg=None, test_dataloader=None, test_evaluator=None)
    cfg.update(work_dir=str(tmp_path), experiment_name='no_test_loader')
    Runner.from_cfg(cfg).train()
    plain, ours = (load_trained(each).references for each in (tmp_path / 'epoch_2.pth', checkpoint))
    torch.testing.assert_close(plain.embeddings, ours.embeddings)


def test_each_dataset_is_built_once(tmp_path, make_config, monkeypatch):
    built, build = [], TriDomainDataset.load_data_list
    monkeypatch.setattr(
        TriDomainDataset, 'load_data_list', lambda self: built.append(self.split) or build(self)
    )
    cfg = make_config(tmp_path)
    apis.test(cfg, apis.train(cfg))
    assert built == ['train', 'test', 'references', 'test']


@pytest.mark.parametrize('name', ['test_vit2', 'test_vit3'])
def test_a_timm_vit_learns_with_its_own_normalisation(tmp_path, make_config, learning, name):
    """The first has register tokens, and the second an attention pool and no class token."""
    backbone = dict(backbone_config(name), pretrained=None, img_size=32, _delete_=True)
    options = learning | {'model.backbone': backbone, 'model.feature': 'z', 'model.blend': None}
    checkpoint = apis.train(cfg := make_config(tmp_path, options))
    assert apis.test(cfg, checkpoint)['clustering/night/kmeans/all'] > 90
    assert load_trained(checkpoint).model.data_preprocessor.normalisation.std == [0.5] * 3


def test_a_classifier_normalises_as_its_backbone_or_its_checkpoint_says(tmp_path, shrunk):
    name = 'cfsg_r50_cub_paintings_photo'
    options = shrunk(name) | {'model.backbone.model_name': 'test_vit', 'work_dir': str(tmp_path)}
    cfg = apis.load_config(write_config(tmp_path / 'mine.py', name, options))
    saved = torch.load(checkpoint := apis.train(cfg))
    cfg.load_from = str(checkpoint)
    assert FocusRunner.from_cfg(cfg).model.data_preprocessor.normalisation.mean == [0.5] * 3
    # Release 0.2.0 stated none, and always used ImageNet's.
    for key in ('mean', 'std'):
        del saved['focus_mm']['model']['data_preprocessor'][key]
    torch.save(saved, checkpoint)
    assert FocusRunner.from_cfg(cfg).model.data_preprocessor.normalisation.is_imagenet
