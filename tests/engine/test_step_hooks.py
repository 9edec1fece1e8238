import pytest

from focus_mm import apis
from focus_mm.engine.checkpoints import list_checkpoints
from focus_mm.errors import InputError


def test_temperature_is_annealed_over_the_run(tmp_path, make_config, with_hook):
    seen = []
    record = with_hook(lambda runner: seen.append(runner.model.neck.temperature))
    apis.train(make_config(tmp_path, record, 'focus_vitb16_cars_real'))
    assert seen == pytest.approx([0.2 ** (step / 3) for step in range(4)])


@pytest.mark.parametrize('collapsed', [False, True])
def test_collapse_is_reported(tmp_path, make_config, with_hook, capsys, collapsed):
    options = with_hook(lambda runner: runner.model.neck.project[-1].bias.data.fill_(9))
    apis.train(make_config(tmp_path, options if collapsed else None))
    assert ('embeddings have collapsed' in capsys.readouterr().out) == collapsed


def test_a_nan_loss_stops_the_run_and_keeps_the_checkpoint(tmp_path, make_config, with_hook):
    def poison(runner):
        if runner.epoch == 1:
            runner.model.head.scale.data.fill_(float('nan'))

    with pytest.raises(InputError, match='became nan in epoch 2'):
        apis.train(make_config(tmp_path, with_hook(poison)))
    assert list_checkpoints(tmp_path) == [tmp_path / 'epoch_1.pth']


def test_a_nan_gradient_in_the_last_step_keeps_the_checkpoint(tmp_path, make_config, with_hook):
    def poison(runner):
        if runner.iter == 3:
            runner.model.head.scale.register_hook(lambda gradient: gradient * float('nan'))

    with pytest.raises(InputError, match='A weight became nan or inf in epoch 2'):
        apis.train(make_config(tmp_path, with_hook(poison)))
    assert list_checkpoints(tmp_path) == [tmp_path / 'epoch_1.pth']
