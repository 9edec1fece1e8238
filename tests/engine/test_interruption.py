import errno
import time

import pytest
import torch

from focus_mm.cli import main
from focus_mm.engine.checkpoints import list_checkpoints, read_checkpoint


@pytest.fixture
def config(tmp_path, make_config):
    cfg = make_config(tmp_path / 'work', {'train_cfg.max_epochs': 4}, 'focus_vitb16_cars_real')
    # Large enough that a save lasts long enough to be caught.
    cfg.model.neck.hidden_channels = 1024
    cfg.dump(tmp_path / 'tiny.py')
    return str(tmp_path / 'tiny.py')


def test_a_run_killed_while_saving_resumes_from_its_moved_folder(tmp_path, config, start_script):
    work, arguments = tmp_path / 'work', ['train', config, '--no-validate']
    run = start_script('from focus_mm.cli import main; main()', *arguments)
    while not (list_checkpoints(work) and any(work.glob('.draft-*.pth'))):
        assert run.is_alive()
        time.sleep(0.001)
    run.kill()
    run.join()
    moved = work.rename(tmp_path / 'moved')
    assert read_checkpoint(list_checkpoints(moved)[-1])['meta']['epoch'] < 4
    main(['train', str(moved / 'config.py'), '--resume'])
    assert not work.exists()
    assert not any(moved.glob('.draft-*'))
    main(arguments)
    weights = [read_checkpoint(folder / 'epoch_4.pth')['state_dict'] for folder in (moved, work)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def fail_the_second_save(monkeypatch, error):
    save = torch.save

    def fail(checkpoint, file, **options):
        save(checkpoint, file, **options)
        if checkpoint['meta']['epoch'] == 2:
            raise error

    monkeypatch.setattr(torch, 'save', fail)


def test_a_full_disk_says_how_to_continue(tmp_path, config, refusal, monkeypatch):
    fail_the_second_save(monkeypatch, OSError(errno.ENOSPC, 'No space left on device'))
    message = refusal('train', config)
    assert 'The disk is full' in message
    assert '--resume' in message
    assert [path.name for path in tmp_path.glob('work/*.pth')] == ['epoch_1.pth']
    assert read_checkpoint(tmp_path / 'work/epoch_1.pth')['meta']['epoch'] == 1


def test_ctrl_c_says_how_to_continue(tmp_path, config, monkeypatch, capsys):
    fail_the_second_save(monkeypatch, KeyboardInterrupt)
    with pytest.raises(SystemExit, match='130'):
        main(['train', config])
    assert 'add --resume' in capsys.readouterr().err
    assert [path.name for path in tmp_path.glob('work/*.pth')] == ['epoch_1.pth']
