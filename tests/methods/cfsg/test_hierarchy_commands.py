"""FSDG and CFSG through ``train``, ``test``, ``explain`` and ``export``."""

import json
import shutil

import mmengine
import numpy as np
import pytest
import torch
from mmengine.optim import OptimWrapper

from focus_mm import apis
from focus_mm.cli import main
from focus_mm.engine.checkpoints import read_checkpoint
from focus_mm.errors import InputError
from focus_mm.evaluation import weighted_accuracy
from focus_mm.methods.cfsg import SquashedCenterView
from focus_mm.methods.cfsg.schedule import InverseDecayLR

TREE = 'blue;cool;any\ngreen;cool;any\nred;warm;any\nyellow;warm;any\nblack;grey;none\n'


@pytest.fixture(scope='module')
def configure(data_root, tmp_path_factory):
    tree = tmp_path_factory.mktemp('tree') / 'colours.csv'
    tree.write_text(TREE)

    def make(work_dir, options=None):
        data = dict(data_root=str(data_root), benchmark=None, source='drawing', targets='night')
        settings = {
            'work_dir': str(work_dir),
            'hierarchy': str(tree),
            'images_to_see': 72,
            'model.backbone': dict(model_name='test_resnet', pretrained=None, img_size=32),
            'train_dataloader': dict(batch_size=8, num_workers=0, dataset=dict(data, tuning=0.25)),
            'val_dataloader.num_workers': 0,
            'test_dataloader.num_workers': 0,
            'default_hooks.checkpoint.max_keep_ckpts': -1,
        }
        cfg = apis.load_config('cfsg_r50_cub_paintings_photo', settings)
        cfg.merge_from_dict(options or {})
        return cfg

    return make


@pytest.fixture(scope='module')
def trained(configure, tmp_path_factory):
    return apis.train(configure(tmp_path_factory.mktemp('cfsg')))


@pytest.fixture(scope='module')
def tested(trained, tmp_path_factory):
    """Tested from the saved config, with neither the backbone's weights nor the hierarchy."""
    folder = tmp_path_factory.mktemp('tested')
    files = [trained.with_name('config.py'), trained, '--work-dir', folder]
    options = ['model.backbone.pretrained=absent.pth', 'hierarchy=absent.csv']
    main(['test', *map(str, files), '--out', str(folder / 'out.pkl'), '--cfg-options', *options])
    return folder


def test_training_derives_the_levels_and_the_epochs(trained):
    model = read_checkpoint(trained)['focus_mm']['model']
    assert model['head']['ancestors'] == [[0, 0, 1, 1], [0, 0, 0, 0]]
    assert (model['neck']['num_levels'], trained.name) == (3, 'epoch_3.pth')
    (log,) = trained.parent.glob('*/*.log')
    assert 'num_levels=2 leaves it out' in log.read_text()


def test_one_checkpoint_gives_every_classifier_on_the_whole_target(trained, tested):
    results = json.loads((tested / 'results.json').read_text())
    assert list(results['night']) == ['plain', 'weighted', 'sub_centroids', 'weighted_source']
    assert results['meta']['num_images'] == dict(night=32)
    assert (
        results['night'] == json.loads(trained.with_name('val_results.json').read_text())['night']
    )
    cache = np.load(tested / 'results.npz')
    swept = weighted_accuracy(cache['night/logits'], cache['night/labels'], (0.75, 0.2, 0.05))
    assert swept == results['night']['weighted']['all']


def test_a_resumed_run_ends_with_the_same_weights(trained, configure, tmp_path):
    shutil.copy(trained.with_name('epoch_1.pth'), tmp_path)
    resumed = apis.train(configure(tmp_path, dict(resume=True)))
    weights = (read_checkpoint(path)['state_dict'] for path in (trained, resumed))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_the_rate_is_the_authors():
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.03)
    scheduler = InverseDecayLR(OptimWrapper(optimizer), by_epoch=False, end=20_000)
    for step in range(1, 50):
        assert optimizer.param_groups[0]['lr'] == pytest.approx(0.03 * (1 + 0.001 * step) ** -0.75)
        scheduler.optimizer.step()
        scheduler.step()


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        ({'model.head.num_levels': 4}, 'Use 1 to 3'),
        ({'model.head.num_levels': 1}, 'dual=False'),
        ({'model.backbone.model_name': 'resnet51'}, 'timm has no model'),
        ({'train_dataloader.dataset.tunning': 0.1}, "argument 'tunning'"),
        ({'hierarchy': None}, r'hierarchy\.csv not found'),
    ],
)
def test_bad_settings_are_refused_before_training(configure, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        apis.train(configure(tmp_path / 'run', options))
    assert not (tmp_path / 'run').exists()


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        ({'model.head.ratio': (1, 1, 1)}, 'trained with model.head.ratio'),
        ({'train_dataloader.dataset.tuning': 0.5}, 'trained with tuning=0.25'),
    ],
)
def test_a_test_keeps_to_the_training(trained, configure, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        apis.test(configure(tmp_path, options), trained)


def test_the_export_is_the_fine_branch_with_the_same_predictions(trained, tested, refusal):
    file = tested / 'model.pt2'
    main(['export', str(trained), '--out', str(file)])
    scored = [each for each in mmengine.load(tested / 'out.pkl') if not each['is_reference']]
    images = torch.cat([SquashedCenterView(32)(each)['inputs'] for each in scored]) / 255
    program = torch.export.load(file).module()
    expected = torch.stack([each['pred_score'] for each in scored])
    torch.testing.assert_close(program(images).softmax(1), expected)
    torch.testing.assert_close(program(images[:1]).softmax(1), expected[:1])
    description = json.loads(file.with_suffix('.json').read_text())
    assert description['classes'] == ['blue', 'green', 'red', 'yellow']
    stored = sum(each.numel() for each in read_checkpoint(trained)['state_dict'].values())
    assert description['num_parameters'] < stored / 2
    assert 'exists' in refusal('export', trained, '--out', file)


def test_explain_reports_each_part_and_draws_it(trained, tmp_path, capsys, refusal):
    main(['explain', str(trained), '--out', str(tmp_path), '--classes', 'red', 'Green', 'blue'])
    record = json.loads((tmp_path / 'concepts.json').read_text())
    assert record['classes'] == ['blue', 'green', 'red']
    assert list(record['spearman']) == ['all', 'common', 'specific', 'confounding']
    assert f'{record["spearman"]["common"]:.2f}' in capsys.readouterr().out
    assert (tmp_path / 'concepts.png').read_bytes().startswith(b'\x89PNG')
    assert "Unknown class 'pink'" in refusal('explain', trained, '--classes', 'pink')


def test_other_models_are_refused(checkpoint, tmp_path, configure, refusal):
    assert 'no HierarchyHead' in refusal('explain', checkpoint)
    with pytest.raises(InputError, match='of no use untrained'):
        apis.test(configure(tmp_path))


def test_fsdg_is_a_discovery_baseline(make_config, tmp_path, learning, refusal):
    (tmp_path / 'tree.csv').write_text(TREE)
    options = {'hierarchy': str(tmp_path / 'tree.csv'), 'train_dataloader.sampler.num_views': 2}
    options['optim_wrapper.paramwise_cfg'] = None
    cfg = make_config(tmp_path, learning | options, 'fsdg_vitb16_cars_real')
    del cfg.model.neck['hidden_channels']
    cfg.test_evaluator.protocols = cfg.val_evaluator.protocols = 'kmeans'
    trained = apis.train(cfg)
    assert apis.test(cfg)['clustering/mean/kmeans/all'] < 65
    assert apis.test(cfg, trained)['clustering/mean/kmeans/all'] > 90
    assert 'CategoryDiscoverer' in refusal('export', trained, '--out', tmp_path / 'model.pt2')
