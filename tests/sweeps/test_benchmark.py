import json

import pytest
import torch
from filelock import FileLock

from focus_mm.cli import main
from focus_mm.datasets.class_names import class_folders
from focus_mm.sweeps import launch, load_sweep, plan_runs
from focus_mm.sweeps.runs import share_of

KILLER = """
import os, pathlib, signal
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

@HOOKS.register_module(force=True)
class KillOnce(Hook):
    def before_train_epoch(self, runner):
        mark = pathlib.Path(runner.work_dir, f'began_{runner.epoch}')
        first = not mark.exists()
        mark.touch(exist_ok=runner.epoch > 0)
        if runner.epoch and first:
            os.kill(os.getpid(), signal.SIGKILL)
"""


def plan(path, options=None):
    return plan_runs(load_sweep(path), path.parent, path.parent / 'out', options)


def test_a_sweep_survives_failures_resumes_and_skips(
    write_sweep, tmp_path, monkeypatch, refusal, capsys
):
    (tmp_path / 'killer.py').write_text(KILLER)
    monkeypatch.syspath_prepend(tmp_path)
    kill = dict(custom_imports=dict(imports=['killer']), custom_hooks=[dict(type='KillOnce')])
    rows = dict(
        killed=dict(options=kill),
        wrong=dict(options={'model.neck.keep': 2}),
        plain=dict(),
        cls=dict(test_options={'model.feature': 'cls'}),
        frozen=dict(options={'model.head': None}),
    )
    path = write_sweep(rows)
    command = ['benchmark', str(path), '--work-dir', str(tmp_path / 'out')]
    killed, wrong, plain, cls, frozen = plan(path)

    assert '2 of 5 runs failed' in refusal(*command)
    printed = capsys.readouterr().out
    assert 'ended with code -9' in printed
    assert 'keep is 2' in printed
    assert '| killed | failed | - |' in printed
    assert 'Traceback' in wrong.log_file.read_text()
    assert cls.train_dir == plain.train_dir
    assert json.loads(cls.results_file.read_bytes())['meta']['feature'] == 'cls'
    assert frozen.state == 'finished'
    assert not list(frozen.train_dir.glob('*.pth'))
    assert 'Computing 0 of 80 views' in cls.log_file.read_text()

    logged = plain.log_file.read_text()
    main([*command, '--rows', 'killed', 'plain'])
    assert plain.log_file.read_text() == logged
    assert not killed.failure_file.exists()
    resumed, unbroken = (torch.load(run.train_dir / 'epoch_2.pth') for run in (killed, plain))
    torch.testing.assert_close(resumed['state_dict'], unbroken['state_dict'], rtol=0, atol=0)
    score = json.loads(plain.results_file.read_bytes())['mean']['kmeans']['all']
    assert f'| killed | 1 | {score:.1f} |' in (tmp_path / 'out/discs.md').read_text()

    with FileLock(wrong.train_dir / 'lock'):
        assert launch(wrong) == 'running elsewhere'


def test_a_run_is_tied_to_every_setting_that_matters(write_sweep):
    rows = dict(
        base=dict(seeds=[0, 1]),
        renamed=dict(options={'train_dataloader.num_workers': 3}),
        changed=dict(options={'model.head.margin': 2}),
        tested=dict(test_options={'model.feature': 'cls'}),
    )
    path = write_sweep(rows)
    base, renamed, changed, tested, seeded = plan(path)
    assert renamed.test_dir == base.test_dir
    assert tested.train_dir == base.train_dir
    assert tested.test_dir != base.test_dir
    overridden = plan(path, {'train_cfg.max_epochs': 3})[0]
    assert len({run.train_dir for run in (base, changed, seeded, overridden)}) == 4
    assert seeded.train_config['randomness']['seed'] == 1


def test_a_config_goes_on_any_dataset_source_and_backbone(write_sweep, tmp_path):
    datasets = dict(PACS=dict(benchmark='pacs', holdout=0.1))
    extra = {'train_dataloader.dataset.extra_domains': '{source}_ink'}
    rows = dict(row=dict(config='focus_vitb14_cars_real', options=extra))
    runs = plan(write_sweep(rows, datasets=datasets, backbone='vit_small_patch16_224.dino'))
    data = [run.train_config['train_dataloader']['dataset'] for run in runs]
    assert [each['source'] for each in data] == ['art_painting', 'cartoon', 'photo', 'sketch']
    assert (data[0]['data_root'], data[0]['holdout']) == (str(tmp_path / 'pacs'), 0.1)
    assert data[1]['extra_domains'] == ['cartoon_ink']
    backbone = runs[0].train_config['model']['backbone']
    assert (backbone['arch'], backbone['patch_size'], backbone['img_size']) == (
        'deit-small',
        16,
        64,
    )
    assert 'layer_scale_init_value' not in backbone


def test_flags_show_in_the_tables_and_other_data_drops_the_paper(write_sweep, tmp_path, capsys):
    path = write_sweep(dict(a=dict(paper=dict(Discs=[1.11, 2, 3]))))
    command = ['benchmark', str(path), '--work-dir', str(tmp_path), '--tables-only']
    for option, shown in (('model.amp=True', True), ('train_dataloader.dataset.classes=3', False)):
        main([*command, '--cfg-options', option])
        printed = capsys.readouterr().out
        assert f'Changed for every run: {option}' in printed
        assert '| a | not run |' in printed
        assert ('1.11' in printed) == shown


def test_tables_replace_only_their_own_and_are_no_input(write_sweep, tmp_path):
    out = tmp_path / 'data/tables'
    command = ['benchmark', str(write_sweep(dict(a={}))), '--work-dir', str(out), '--tables-only']
    main(command)
    main([*command, '--cfg-options', 'model.amp=True'])
    assert len(list(out.glob('discs*'))) == 3
    (out / 'discs.md').write_text('my notes')
    main(command)
    assert [file.read_text() for file in out.glob('discs_*')] == ['my notes']
    assert not class_folders(tmp_path / 'data')


def test_shards_cover_the_runs_and_share_no_training(write_sweep):
    rows = dict(a={}, b=dict(test_options={'model.feature': 'cls'}), c=dict(seeds=[5]))
    runs = plan(write_sweep(rows, seeds=[0, 1, 2]))
    first, second = (share_of(runs, index, 2) for index in range(2))
    assert sorted(map(str, first + second)) == sorted(map(str, runs))
    trainings = [{run.train_dir for run in share} for share in (first, second)]
    assert list(map(len, trainings)) == [2, 2]
    assert not set.intersection(*trainings)


@pytest.mark.parametrize(
    ('settings', 'flags', 'message'),
    [
        (dict(sedes=[0]), [], "Unknown sweep setting 'sedes'"),
        (dict(rows={}), [], 'is not a sweep'),
        (dict(rows=['a']), [], 'rows must be a dict'),
        (dict(rows=dict(a=dict(option={}))), [], "Unknown row setting 'option'"),
        (dict(rows=dict(a=dict(options={'model.neck.parts': 1}))), [], "Row 'a': Unknown"),
        (dict(rows=dict(a=dict(paper=dict(Discs=[1])))), [], 'one for each score'),
        (dict(rows=dict(a=dict(paper=dict(Cars=[1, 2, 3])))), [], 'Choose from: Discs'),
        (dict(config='absent'), [], 'Config absent not found'),
        (dict(seeds=[]), [], 'List whole numbers'),
        (dict(datasets=dict(own=dict(data_root='x'))), [], 'list of sources'),
        (dict(datasets=dict(PACS=dict(benchmark='pacs'))), ['--data-root', 'no'], 'no/pacs not'),
        ({}, ['--device', 'gpu'], 'Unknown device'),
        ({}, ['--rows', 'b'], "Unknown row 'b'. Choose from: a."),
        ({}, ['--shard', '2/2'], 'no shard'),
        ({}, ['--cfg-options', 'x'], 'KEY=VALUE'),
    ],
)
def test_bad_input_is_refused_before_any_run(
    write_sweep, refusal, tmp_path, settings, flags, message
):
    path = write_sweep(**dict(rows=dict(a={})) | settings)
    assert message in refusal('benchmark', path, '--work-dir', tmp_path / 'out', *flags)
    assert not (tmp_path / 'out').exists()
