"""What every baseline must do, through its shipped config."""

import json

import pytest
import torch
from mmpretrain.structures import DataSample
from torch.nn.functional import normalize

from focus_mm import apis
from focus_mm.engine.checkpoints import read_checkpoint
from focus_mm.engine.loading import load_trained
from focus_mm.registry import MODELS

NARROW = {'model.head.width': 64}
EPISODES = {
    'train_dataloader.dataset.extra_domains': ['drawing'],
    'default_hooks.episodes.labelled_share': 0.5,
}
METHODS = dict(
    hyp_gcd=NARROW,
    simgcd={},
    cms={},
    selex=NARROW,
    infosieve=NARROW,
    dg2cd=NARROW | EPISODES,
    hidisc={},
    palgcd={},
    cdad=NARROW,
    hypcd={'model.head.hidden_channels': 32},
    # Random weights are a misleading teacher.
    tether={'model.head.loss_weights.tether': 0.1},
)
NECKS = 'focus_mm.ClsNeck', 'focus_mm.APLNeck', 'focus_mm.DCPDNeck'
# One of two processes, which train each config in a folder and save the state that they end with.
RANK_SCRIPT = """
import gc, os, pathlib, sys, torch
from focus_mm import apis
from focus_mm.registry import RUNNERS

gc.freeze()
rank, folder = int(sys.argv[1]), pathlib.Path(sys.argv[2])
os.environ['LOCAL_RANK'] = str(rank)
os.environ['GLOO_SOCKET_IFNAME'] = 'lo0' if sys.platform == 'darwin' else 'lo'
torch.distributed.init_process_group('gloo', f'file://{folder}/store', rank=rank, world_size=2)
for config in sorted(folder.glob('*.py')):
    runner = RUNNERS.build(apis.load_config(config, dict(launcher='pytorch')))
    model = runner.train().module
    kept = {name: getattr(model.head, name, None) for name in ('memory', 'proxies', 'groupings')}
    torch.save((model.state_dict(), kept), config.with_suffix(f'.{rank}'))
"""


@pytest.fixture
def method_config(make_config):
    def make(method, work_dir, options=None):
        cfg = make_config(
            work_dir, METHODS.get(method, {}) | (options or {}), f'{method}_vitb16_cars_real'
        )
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
        cfg.test_evaluator.protocols = 'kmeans'
        return cfg

    return make


@pytest.mark.parametrize(
    ('method', 'neck'), [(method, NECKS[index % 3]) for index, method in enumerate(METHODS)]
)
def test_a_method_resumes_exactly_and_its_checkpoint_loads(tmp_path, method_config, method, neck):
    options = {
        'model.neck.type': neck,
        'train_dataloader.sampler.bank_size': 3,
        'default_hooks.checkpoint.max_keep_ckpts': -1,
    }
    whole = apis.train(method_config(method, tmp_path / 'whole', options))
    options |= dict(resume=True, load_from=str(whole.with_name('epoch_1.pth')))
    cfg = method_config(method, tmp_path / 'resumed', options)
    resumed = apis.train(cfg)
    weights = [read_checkpoint(path)['state_dict'] for path in (whole, resumed)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)

    assert load_trained(resumed).references.classes == ['blue', 'green']


@pytest.mark.parametrize('method', ['focus', *METHODS])
def test_a_method_learns_what_untrained_weights_cannot_see(
    tmp_path, method_config, learning, method
):
    one_episode = dict(rounds=1, episodes=1, labelled_share=1)
    episodes = {'default_hooks.episodes': one_episode, 'param_scheduler.peaks': [0.5]}
    cfg = method_config(method, tmp_path, learning | (episodes if method == 'dg2cd' else {}))
    untrained, trained = (apis.test(cfg, weights) for weights in (None, apis.train(cfg)))
    assert untrained['clustering/night/kmeans/all'] < 65
    assert trained['clustering/night/kmeans/all'] > 90


def test_simgcd_is_also_scored_by_its_own_prediction(tmp_path, method_config):
    cfg = method_config('simgcd', tmp_path)
    cfg.test_evaluator.protocols = None
    apis.test(cfg, apis.train(cfg))
    scores = json.loads((tmp_path / 'results.json').read_text())['mean']
    assert list(scores) == ['kmeans', 'discover', 'discover_auto', 'native']
    assert {'auroc', 'auroc_entropy', 'auroc_energy'} <= scores['native'].keys()


def test_cms_is_scored_by_its_own_inference(tmp_path, method_config, learning):
    cfg = method_config('cms', tmp_path, learning)
    cfg.test_evaluator.protocols = 'mean_shift'
    untrained, trained = (apis.test(cfg, weights) for weights in (None, apis.train(cfg)))
    assert untrained['clustering/night/mean_shift/all'] < 65
    assert trained['clustering/night/mean_shift/all'] > 90


def test_two_processes_agree_on_a_methods_state(tmp_path, method_config, on_two_ranks):
    stateful = 'cms', 'selex', 'hidisc', 'dg2cd', 'palgcd', 'cdad', 'tether'
    for method in stateful:
        options = {
            'train_dataloader.batch_size': 4,
            'train_dataloader.dataset.unlabelled': method in ('palgcd', 'cdad', 'tether'),
        }
        cfg = method_config(method, tmp_path / method, options)
        cfg.dump(tmp_path / f'{method}.py')
    on_two_ranks(RANK_SCRIPT, tmp_path)
    for method in stateful:
        states = [torch.load(tmp_path / f'{method}.{rank}', weights_only=False) for rank in '01']
        torch.testing.assert_close(*states, rtol=0, atol=0)


@pytest.mark.parametrize('neck', NECKS)
def test_a_necks_parts_take_the_class_tokens_place(tmp_path, method_config, neck):
    settings = method_config('simgcd', tmp_path, {'model.neck.type': neck}).model
    settings.head.update(num_classes=2, num_all_classes=4)
    model, tokens = MODELS.build(settings).eval(), torch.randn(3, 5, 64)
    cls, part, *_ = features = model.features(tokens)
    expected = cls if part is None else part + cls * neck.endswith('DCPDNeck')
    torch.testing.assert_close(model.embed(tokens), normalize(expected))
    samples = model.predict(tokens, [DataSample() for _ in tokens])
    torch.testing.assert_close(model.for_head(features).cls, expected)
    predictions = torch.stack([sample.prediction for sample in samples])
    assert predictions.equal(model.head.classify(expected).argmax(1))


def test_the_frozen_vit_is_scored_without_training(tmp_path, method_config):
    cfg, data = apis.load_config('vit_vitb16_cars_real'), method_config('cms', tmp_path)
    cfg.model.backbone = data.model.backbone
    cfg.update({key: data[key] for key in ('work_dir', 'train_dataloader', 'test_dataloader')})
    apis.test(cfg)
    weights = json.loads((tmp_path / 'results.json').read_text())['meta']['weights']
    assert weights == f'pretrained {cfg.model.backbone.pretrained}'
    assert not list(tmp_path.glob('*.pth'))
