import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import mmengine
import pytest
import torch

from focus_mm.apis import load_config
from focus_mm.cli import main
from focus_mm.engine.checkpoints import read_checkpoint
from focus_mm.registry import MODELS

TOOLS = Path(__file__).parents[2] / 'tools'


@pytest.fixture
def config(tmp_path, make_config):
    make_config(tmp_path / 'work', name='focus_vitb16_cars_real').dump(tmp_path / 'tiny.py')
    return str(tmp_path / 'tiny.py')


def results(tmp_path, name='results.json'):
    return json.loads((tmp_path / 'work' / name).read_text())


@pytest.mark.parametrize('neck', ['DCPDNeck', 'APLNeck', 'ClsNeck'])
def test_one_option_swaps_the_neck(tmp_path, config, capsys, neck):
    swap = ['--cfg-options', f'model.neck.type=focus_mm.{neck}']
    main(['train', config, *swap])
    log = capsys.readouterr().out
    assert all(f'loss_{term}: ' in log for term in ('nce', 'supcon', 'ce', 'energy', 'entropy'))
    main(['test', config, str(tmp_path / 'work/epoch_2.pth'), *swap])
    assert '| mean    | kmeans ' in capsys.readouterr().out
    assert results(tmp_path)['mean'] == results(tmp_path, 'val_results.json')['mean']
    names = read_checkpoint(tmp_path / 'work/epoch_2.pth')['state_dict']
    assert ('neck.queries' in names) == (neck != 'ClsNeck')
    assert ('neck.cross_attention.in_proj_bias' in names) == (neck == 'DCPDNeck')


def test_without_a_checkpoint_the_pretrained_backbone_is_scored(tmp_path, config, capsys):
    main(['test', config, '--out', str(tmp_path / 'a.pkl')])
    assert 'No checkpoint was given' in capsys.readouterr().out
    assert results(tmp_path)['meta']['weights'].startswith('pretrained ')
    main(['test', config, '--out', str(tmp_path / 'b.pkl'), '--cfg-options', 'randomness.seed=5'])
    first, second = (mmengine.load(tmp_path / name)[0]['embedding'] for name in ('a.pkl', 'b.pkl'))
    assert first.shape == (64,)
    assert first.equal(second)


def test_training_says_that_targets_are_absent_and_runs(
    tmp_path, config, make_domain, capsys, refusal
):
    root = tmp_path / "Tom's {data} #1"
    make_domain(root / 'real', ['Acura RL Sedan 2012', 'Acura TL Sedan 2012'], count=3)
    dataset = 'train_dataloader.dataset'
    options = ['--data-root', str(root), '--cfg-options', f'{dataset}.source=real']
    options.append(f'{dataset}.benchmark=stanford_cars')
    main(['train', config, '--amp', *options])
    log = capsys.readouterr().out
    assert log.index('Training without validation') < log.index('Epoch(train)')
    assert 'The batch is cut to 6' in log
    assert 'sketch not found. Create with: focus-mm generate' in refusal('test', config, *options)

    main(['generate-domains', str(root), '--backend', 'filter', '--domains', 'sketch'])
    main(['test', config, str(tmp_path / 'work/epoch_2.pth'), *options])
    assert 'Scoring only sketch' in capsys.readouterr().out
    assert results(tmp_path)['meta']['marks'] == ['partial', 'filter domain']


@pytest.mark.parametrize(
    ('arguments', 'cause'),
    [
        (['--data-root', 'nowhere'], 'nowhere not found'),
        (['--cfg-options', 'train_dataloader.dataset.source=fotos'], "Unknown domain 'fotos'"),
        (['--cfg-options', 'train_dataloader.dataset.targets=day'], "Unknown domain 'day'"),
        (['--cfg-options', 'train_dataloader.dataset.num_known=0'], 'No known class'),
        (['--cfg-options', 'model.neck.type=focus_mm.APL'], 'APLNeck'),
        (['--cfg-options', 'train_dataloader.sampler.bank_size=1'], 'at least 2'),
        (['--cfg-options', 'epochs'], 'KEY=VALUE'),
        (['--cfg-options', 'model.neck.type=APLNeck'], 'Write focus_mm.APLNeck'),
        (['--cfg-options', 'model.neck.num_part=4'], 'num_parts'),
        (['--cfg-options', 'modle.feature=z'], "Unknown setting 'modle'"),
        (['--cfg-options', 'train_cfg.max_epoch=1'], 'max_epochs'),
        (['--cfg-options', 'custom_imports.imports=no_such_module'], 'PYTHONPATH'),
        (['--cfg-options', 'model.neck.temperature=(1,2'], 'brackets'),
        (['--device', 'gpu'], "Unknown device 'gpu'"),
        (['--backbone', 'resnet51'], 'neither a file'),
        (['--import', 'no_such_module'], 'Cannot import no_such_module'),
        (['--resume', 'gone.pth'], 'gone.pth not found'),
    ],
)
def test_bad_input_gets_one_line(config, refusal, arguments, cause):
    assert cause in refusal('train', config, *arguments)


def test_the_neck_in_the_manual_trains_and_loads_only_on_request(
    tmp_path, config, monkeypatch, refusal
):
    # So that the neck and its module are gone afterwards.
    monkeypatch.setattr(MODELS, '_module_dict', dict(MODELS.module_dict))
    monkeypatch.setitem(sys.modules, 'my_neck', None)
    del sys.modules['my_neck']
    manual = (TOOLS.parent / 'docs/guides/extend.md').read_text()
    (tmp_path / 'my_neck.py').write_text(manual.split('```python')[1].split('```')[0])
    monkeypatch.syspath_prepend(tmp_path)
    cfg = mmengine.Config.fromfile(config)
    del cfg.model.neck['hidden_channels']
    cfg.dump(config)
    options = ['custom_imports.imports=my_neck', 'model.neck.type=focus_mm.MeanPatchNeck']
    main(['train', config, '--no-validate', '--cfg-options', *options])
    assert 'neck.project.weight' in torch.load(tmp_path / 'work/epoch_2.pth')['state_dict']

    # As in a new process, which has not imported it.
    del MODELS.module_dict['MeanPatchNeck'], sys.modules['my_neck']
    command = ['analyze', tmp_path / 'work/epoch_2.pth', '--out', tmp_path / 'figures']
    command = [*map(str, command), '--max-images', '4', '--show-count', '1']
    assert "--import, or import it. Training imported 'my_neck'" in refusal(*command)
    assert 'my_neck' not in sys.modules
    main([*command, '--import', str(tmp_path / 'my_neck.py')])
    assert 'work' in mmengine.load(tmp_path / 'figures/analysis.json')['flops']


def test_a_command_ends_without_a_report_of_leaks():
    pytest.importorskip('triton')
    code = 'import triton; from focus_mm.cli import main; main(["undo", "nowhere"])'
    errors = subprocess.run([sys.executable, '-c', code], capture_output=True, text=True).stderr
    assert errors.startswith('error: nowhere')
    assert errors.count('\n') == 1


def test_a_mistyped_config_gets_the_nearest_name(refusal):
    assert 'focus_vitb16_cars_real' in refusal('test', 'focus_vitb16_car_real')


def test_an_unreadable_target_is_left_out_and_marks_the_results(
    tmp_path, config, data_root, capsys
):
    root = shutil.copytree(data_root, tmp_path / 'data')
    (root / 'night/red/3.png').write_text('not an image')
    main(['test', config, '--data-root', str(root)])
    assert f'Going on without {root}/night/red/3.png' in capsys.readouterr().out
    meta = results(tmp_path)['meta']
    assert (meta['num_images']['night'], meta['marks']) == (31, ['partial'])


@pytest.mark.parametrize(
    ('source', 'target'), [('2023', '007'), ('my photos', '2023_01'), ('1.10', 'night shots')]
)
def test_any_domain_can_be_named(tmp_path, config, make_domain, source, target):
    root = tmp_path / 'my data, 2'
    for domain in (source, target, 'other'):
        make_domain(root / domain, count=2)
    options = dict(data_root=root, source=source, targets=f'[{target}, other]')
    options = [f'train_dataloader.dataset.{key}={value}' for key, value in options.items()]
    main(['test', config, '--cfg-options', *options, 'test_evaluator.protocols=kmeans'])
    assert list(results(tmp_path)) == [target, 'other', 'mean', 'meta']
    assert results(tmp_path)['meta']['split']['source'] == source


def test_another_backbone_brings_its_own_normalisation(tmp_path, make_config, tiny_weights):
    stale = {'model.data_preprocessor.mean': [0.5] * 3, 'model.backbone.pretrained': 'gone.pth'}
    make_config(tmp_path, stale).dump(tmp_path / 'saved.py')
    main(['train', str(tmp_path / 'saved.py'), '--no-validate', '--backbone', tiny_weights])
    model = read_checkpoint(tmp_path / 'epoch_2.pth')['focus_mm']['model']
    assert (model['backbone']['pretrained'], model['backbone']['img_size']) == (tiny_weights, 64)
    assert 'mean' not in model['data_preprocessor']


def test_a_file_at_out_is_kept(tmp_path, config):
    (tmp_path / 'scores.json').write_text('mine')
    main(['test', config, '--out', str(tmp_path / 'scores.json'), '--out-item', 'metrics'])
    assert 'clustering/mean/kmeans/all' in mmengine.load(tmp_path / 'scores.json')
    assert [file.read_text() for file in tmp_path.glob('scores_*.json')] == ['mine']


def test_a_config_inherits_a_shipped_one_or_mmpretrains(tmp_path, refusal):
    file = tmp_path / 'mine.py'
    file.write_text(
        "_base_ = ['focus_mm::focus/focus_vitb16_cars_real.py']\nmodel = dict(amp=True)"
    )
    cfg = load_config(file)
    assert (cfg.model.neck.type, cfg.model.amp) == ('focus_mm.DCPDNeck', True)
    file.write_text("_base_ = 'mmpretrain::_base_/models/resnet18.py'")
    assert load_config(file).model.backbone.depth == 18
    file.write_text("_base_ = 'focus_mm::focus/absent.py'")
    assert 'absent.py is not a file' in refusal('train', file)


def test_two_processes_train_and_score_an_odd_target_as_one_does(tmp_path, config, data_root):
    root = shutil.copytree(data_root, tmp_path / 'data')
    (root / 'night/red/3.png').unlink()
    with socket.create_server(('127.0.0.1', 0)) as free:
        port = free.getsockname()[1]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ['PATH']])
    variables = os.environ | dict(PORT=str(port), PATH=path)
    script = [TOOLS / 'dist_train.sh', config, '2', '--data-root', root]
    # Each process has 8 of the 16 images, so the batch must be cut.
    script += ['--cfg-options', 'train_dataloader.batch_size=12']
    subprocess.run(script, cwd=tmp_path, env=variables, check=True)
    checkpoint = tmp_path / 'work/epoch_2.pth'
    assert torch.load(checkpoint)['meta']['iter'] == 2
    assert not (tmp_path / '.dist_test').exists()
    main(['test', config, str(checkpoint), '--data-root', str(root)])
    together = results(tmp_path, 'val_results.json')
    assert together['meta']['num_images'] == dict(drawing=32, night=31)
    assert together['night']['kmeans'] == pytest.approx(results(tmp_path)['night']['kmeans'])


def test_help_does_not_import_torch():
    script = (
        'import contextlib, sys; from focus_mm.cli import COMMANDS, main\n'
        'for name in COMMANDS:\n'
        '    with contextlib.suppress(SystemExit): main([name, "--help"])\n'
        'sys.exit("torch" in sys.modules)'
    )
    assert subprocess.run([sys.executable, '-c', script], capture_output=True).returncode == 0


def test_testing_keeps_the_config_that_training_saved(tmp_path, config, refusal):
    main(['train', config, '--no-validate', '--cfg-options', 'model.neck.type=focus_mm.APLNeck'])
    checkpoint = str(tmp_path / 'work/epoch_2.pth')
    main(['test', config])
    assert 'Use the config.py' in refusal('test', config, checkpoint)
    refusal('train', config, '--cfg-options', 'model.neck.keep=2')
    saved = str(tmp_path / 'work/config.py')
    main(['test', saved, '--no-pin-memory', checkpoint])
    assert results(tmp_path)['meta']['weights'] == checkpoint
    (earlier,) = (tmp_path / 'work').glob('results_*.json')
    assert results(tmp_path, earlier.name)['meta']['weights'].startswith('pretrained')
    main(['test', saved, '--cfg-options', 'train_dataloader.dataset.source=night'])
    assert results(tmp_path)['meta']['split']['source'] == 'night'


def test_validation_cannot_claim_a_holdout_that_training_lacks(config, refusal):
    option = 'val_dataloader.dataset.holdout=0.5'
    assert 'holdout=0.0, not 0.5' in refusal('train', config, '--cfg-options', option)
