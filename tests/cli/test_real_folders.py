"""Every command on the folders that people have."""

import csv
import json
import os
import shutil
import sys

import pytest

from focus_mm.cli import main
from focus_mm.engine.checkpoints import list_checkpoints

ODD_NAMES = ['{{ _base_.x }} 100%', 'a "b" \\ \'c\'', '猫 café', 'two\nlines', '-rf $HOME']
if sys.platform == 'linux':
    ODD_NAMES.append(os.fsdecode(b'latin \xe9'))


def run(*arguments):
    main([str(argument) for argument in arguments])


@pytest.fixture
def config(tmp_path, make_config):
    make_config(tmp_path / 'work').dump(tmp_path / 'tiny.py')
    return tmp_path / 'tiny.py'


def test_any_name_and_a_class_of_one_image_work_in_every_command(
    tmp_path, config, make_domain, capfd
):
    root, work = tmp_path / ' '.join(ODD_NAMES), tmp_path / f'work {" ".join(ODD_NAMES)}'
    make_domain(root / 'photo', ODD_NAMES, count=2)
    for name in ODD_NAMES:
        (root / 'photo' / name / '0.png').rename(root / 'photo' / name / f'{name}.PNG')
    (root / 'photo' / ODD_NAMES[0] / '1.png').unlink()
    count = 2 * len(ODD_NAMES) - 1

    run('generate-domains', root, '--backend', 'filter', '--source', 'photo', '--domains', 'sketch')
    run('train', config, '--data-root', root, '--work-dir', work)
    run('test', work / 'config.py', work / 'epoch_2.pth')
    meta = json.loads((work / 'results.json').read_text())['meta']
    assert (meta['num_images'], meta['split']['known']) == (dict(sketch=count), sorted(ODD_NAMES))

    outputs = '--out', work, '--export', work / 'sorted'
    run('discover', root / 'sketch', '--checkpoint', work / 'epoch_2.pth', *outputs)
    with (work / 'clusters.csv').open(newline='', encoding='utf-8') as stream:
        assert len(list(csv.DictReader(stream))) == count
    assert len(list(work.glob('sorted/*/*'))) == count
    assert 'Traceback' not in capfd.readouterr().err


def test_a_broken_target_is_listed_and_training_goes_on(tmp_path, config, data_root):
    root = shutil.copytree(data_root, tmp_path / 'data')
    (root / 'night/red/3.png').write_text('not an image')
    run('train', config, '--data-root', root)
    assert list_checkpoints(tmp_path / 'work')
    listed = min(tmp_path.glob('work/*/skipped.csv')).read_text().splitlines()
    assert len(listed) == 2 and 'night/red/3.png' in listed[1]


def test_a_machine_without_libgl_gets_the_command_that_mends_it(config, refusal, monkeypatch):
    def fail(_):
        raise ImportError('libGL.so.1: cannot open shared object file', name='cv2')

    monkeypatch.setattr('focus_mm.cli.train.run', fail)
    assert refusal('train', config).endswith('--no-deps opencv-python-headless')


def test_without_a_network_the_message_says_how_to_supply_weights(tmp_path, refusal, monkeypatch):
    monkeypatch.setattr('huggingface_hub.constants.HF_HUB_OFFLINE', True)
    monkeypatch.setattr('huggingface_hub.constants.HF_HUB_CACHE', str(tmp_path / 'empty'))
    message = refusal('demo', '--work-dir', tmp_path)
    assert 'the path of a model.safetensors' in message
    assert '--backbone' in message
