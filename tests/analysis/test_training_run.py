import json

from focus_mm.analysis.training_run import TrainingRun


def test_losses_follow_the_runs_that_led_to_the_checkpoint(tmp_path):
    def log(start, loss, epochs, tail=''):
        rows = [dict(loss=loss, loss_ce=loss, lr=1, epoch=each, iter=2 * each) for each in epochs]
        file = tmp_path / f'20270101_{start}/vis_data/scalars.json'
        file.parent.mkdir(parents=True)
        file.write_text(''.join(f'{json.dumps(row)}\n' for row in [*rows, {'all': 9}]) + tail)

    log('000000', 0, [1, 2, 3, 4, 5])  # An older run.
    log('010000', 1, [1, 2, 3], tail='{"loss": ')  # Killed before it saved epoch 3.
    log('020000', 2, [3, 4, 5])  # Resumed, and went on after the checkpoint.
    log('030000', 3, [1, 2])  # A later run.
    run = TrainingRun(tmp_path / 'epoch_4.pth', dict(time='20270101_023000', iter=8), {})
    assert run.losses() == dict(iter=[2, 4, 6, 8], loss=[1, 1, 2, 2], loss_ce=[1, 1, 2, 2])
