import json
import shutil
from pathlib import Path

import pytest
import torch

from focus_mm import apis
from focus_mm.engine.checkpoints import list_checkpoints, read_checkpoint
from focus_mm.engine.loading import load_trained
from focus_mm.errors import InputError
from focus_mm.models import CategoryDiscoverer


def stop_in_third_epoch(runner):
    if runner.iter == 5:
        raise KeyboardInterrupt


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def weights(path):
    return torch.load(path, weights_only=True)['state_dict']


@pytest.mark.parametrize('name', ['focus_vitb16_cars_real', 'focus_plus_vitb16_cars_real'])
def test_a_run_that_is_stopped_moved_and_resumed_ends_as_an_unbroken_one(
    tmp_path, make_config, with_hook, name
):
    options = {'train_cfg.max_epochs': 4}
    unbroken = apis.train(make_config(tmp_path / 'whole', options, name))
    stop = with_hook(stop_in_third_epoch)
    with pytest.raises(KeyboardInterrupt):
        apis.train(make_config(tmp_path / 'cut', options | stop, name))
    shutil.move(tmp_path / 'cut', tmp_path / 'moved')
    resumed = apis.train(make_config(tmp_path / 'moved', options | dict(resume=True), name))
    assert any('resumed epoch: 2' in log.read_text() for log in resumed.parent.rglob('*.log'))
    torch.testing.assert_close(weights(resumed), weights(unbroken), rtol=0, atol=0)


def test_a_new_run_sets_an_earlier_one_aside(tmp_path, make_config, checkpoint):
    shutil.copy(checkpoint, tmp_path)
    apis.train(make_config(tmp_path, {'train_cfg.max_epochs': 3}))
    assert list_checkpoints(tmp_path) == [tmp_path / 'epoch_3.pth']
    (kept,) = tmp_path.glob('before_*/epoch_2.pth')
    assert kept.read_bytes() == checkpoint.read_bytes()


def test_resume_says_when_there_is_nothing_to_resume(tmp_path, make_config, capsys):
    apis.train(make_config(tmp_path, dict(resume=True)))
    assert 'Nothing to resume' in capsys.readouterr().out


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        ({'model.neck.type': 'focus_mm.APLNeck'}, 'DCPDNeck, not focus_mm.APLNeck'),
        ({'model.neck.sharpness': 1}, 'sharpness=its default, not 1'),
        ({'model.backbone.img_size': 32}, 'img_size=64, not 32'),
        ({'train_dataloader.dataset.num_known': 1}, 'other known classes'),
        ({'train_dataloader.dataset.holdout': 0.5}, 'holdout=0.0, not 0.5'),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(
    tmp_path, make_config, checkpoint, options, message
):
    with pytest.raises(InputError, match=message):
        apis.test(make_config(tmp_path, options), checkpoint)


def test_weights_that_do_not_fit_are_named(tmp_path, make_config, checkpoint):
    options = {'model.neck.type': 'focus_mm.APLNeck', 'model.backbone.img_size': 32}
    with pytest.raises(InputError, match=r'neck\.cross_attention.*shape: backbone\.pos_embed'):
        apis.train(make_config(tmp_path, options | dict(load_from=str(checkpoint))))


def test_a_run_cannot_change_its_losses_on_resuming(tmp_path, make_config, checkpoint):
    options = {'model.head.margin': 1, 'resume': True, 'load_from': str(checkpoint)}
    with pytest.raises(InputError, match='margin=its default, not 1'):
        apis.train(make_config(tmp_path, options))


def test_resuming_from_elsewhere_keeps_the_run_that_was_here(tmp_path, make_config, checkpoint):
    apis.train(make_config(tmp_path, {'train_cfg.max_epochs': 1}))
    options = {'train_cfg.max_epochs': 3, 'resume': True, 'load_from': str(checkpoint)}
    apis.train(make_config(tmp_path, options))
    kept = sorted(path.name for path in tmp_path.glob('before_*/[!.]*'))
    assert kept == ['config.py', 'epoch_1.pth', 'val_results.json']


def test_damaged_foreign_and_newer_files_are_named(tmp_path, checkpoint):
    path = tmp_path / 'file.pth'
    path.write_bytes(checkpoint.read_bytes()[:5000])
    with pytest.raises(InputError, match='truncated'):
        read_checkpoint(path)
    torch.save(dict(weight=torch.ones(1)), path)
    with pytest.raises(InputError, match='not written by focus-mm'):
        read_checkpoint(path)
    torch.save(dict(focus_mm=dict(format=99)), path)
    with pytest.raises(InputError, match='newer format 99'):
        read_checkpoint(path)


def test_no_code_runs_from_a_checkpoint(tmp_path, make_config, checkpoint):
    witness, path = tmp_path / 'ran', tmp_path / 'file.pth'
    saved = torch.load(checkpoint)
    torch.save(saved | dict(extra=Payload(witness)), path)
    with pytest.raises(InputError, match='more than plain data'):
        read_checkpoint(path)

    saved['meta']['config'] = f'open({str(witness)!r}, "w").close()'
    saved['focus_mm']['test_pipeline'] = [dict(type='os.mkdir', path=str(witness))]
    torch.save(saved, path)
    apis.train(make_config(tmp_path, dict(resume=True, load_from=str(path))))
    with pytest.raises(InputError, match='not registered'):
        load_trained(path)
    assert not witness.exists()


def test_resuming_with_more_epochs_follows_the_longer_schedule(
    tmp_path, make_config, with_hook, checkpoint
):
    rates = []
    options = with_hook(lambda runner: rates.append(runner.optim_wrapper.get_lr()['lr'][0]))
    options['train_cfg.max_epochs'] = 4
    apis.train(make_config(tmp_path / 'whole', options))
    apis.train(make_config(tmp_path, options | dict(resume=True, load_from=str(checkpoint))))
    assert rates[8:] == rates[4:8]


def test_format_1_keeps_its_names(checkpoint):
    """Users' files hold these. Changing one needs a new version and a migration."""
    saved = torch.load(checkpoint)
    ours = saved['focus_mm']
    assert ours['format'] == 1
    assert sorted(ours) == ['format', 'imports', 'loaders', 'model', 'references', 'test_pipeline']
    assert sorted(ours['references']) == ['embeddings', 'labels']
    assert saved['meta']['dataset_meta']['known_classes'] == ['blue', 'green']
    own = [key for key in saved['state_dict'] if not key.startswith(('backbone.', 'blend.blocks.'))]
    assert sorted(own) == [
        'blend.calibrated_share',
        'head.scale',
        *(f'head.statistics.{name}' for name in ('mean', 'seen', 'variance')),
        'head.weight',
        *(f'neck.cross_attention.in_proj_{name}' for name in ('bias', 'weight')),
        *(f'neck.cross_attention.out_proj.{name}' for name in ('bias', 'weight')),
        *(f'neck.project.{layer}.{name}' for layer in (0, 2, 4) for name in ('bias', 'weight')),
        'neck.queries',
    ]


def test_a_users_own_config_in_the_work_folder_is_kept(tmp_path, make_config):
    (tmp_path / 'config.py').write_text('# Mine.')
    apis.train(make_config(tmp_path, dict(launcher='none')))
    assert [path.read_text() for path in tmp_path.glob('config_*.py')] == ['# Mine.']
    assert 'launcher' not in apis.load_config(tmp_path / 'config.py')


def test_a_checkpoint_of_release_0_2_still_says_what_it_was_trained_on(tmp_path, checkpoint):
    saved, witness = torch.load(checkpoint), tmp_path / 'ran'
    loaders = saved['focus_mm'].pop('loaders')
    del saved['focus_mm']['imports']
    saved['meta']['cfg'] += f'open({str(witness)!r}, "w")'
    torch.save(saved, tmp_path / 'old.pth')
    assert read_checkpoint(tmp_path / 'old.pth')['focus_mm']['loaders'] == loaders
    saved['meta']['cfg'] = f'test_dataloader = dict(size=open({str(witness)!r}, "w"))'
    torch.save(saved, tmp_path / 'old.pth')
    assert read_checkpoint(tmp_path / 'old.pth')['focus_mm']['loaders']['test'] == {}
    assert not witness.exists()


def test_the_last_epoch_outlasts_a_failure_in_the_references(
    tmp_path, make_config, checkpoint, monkeypatch
):
    options = {'default_hooks.checkpoint.interval': 10}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(CategoryDiscoverer, 'embed_references', lambda *_: 1 / 0)
        apis.train(make_config(tmp_path, options))
    assert read_checkpoint(tmp_path / 'epoch_2.pth')['focus_mm']['references'] is None
    finished = apis.train(make_config(tmp_path, options | dict(resume=True)))
    torch.testing.assert_close(weights(finished), weights(checkpoint), rtol=0, atol=0)
    assert load_trained(finished).references.classes == ['blue', 'green']


def test_a_model_that_cannot_train_moves_nothing(tmp_path, make_config, checkpoint):
    shutil.copy(checkpoint, tmp_path)
    with pytest.raises(InputError, match='no head'):
        apis.train(make_config(tmp_path, {'model.head': None}))
    assert list_checkpoints(tmp_path) == [tmp_path / checkpoint.name]


def test_focus_clusters_before_the_projection_unless_its_checkpoint_did_not(tmp_path, make_config):
    def tested_feature(name, trained_with):
        options = {'test_evaluator.protocols': 'kmeans', 'val_evaluator.protocols': 'kmeans'}
        configs = (
            make_config(tmp_path / name, options | own, 'focus_vitb16_cars_real')
            for own in (trained_with, {})
        )
        checkpoint = apis.train(next(configs))
        apis.test(next(configs), checkpoint)
        return json.loads((tmp_path / name / 'results.json').read_text())['meta']['feature']

    assert tested_feature('new', {}) == 'unprojected'
    assert tested_feature('old', {'model.feature': 'z'}) == 'z'
