import numpy as np
import pytest

from focus_mm import apis
from focus_mm.evaluation.damage import variety_kept

WARNING = 'Training has damaged the features'


def test_variety_is_kept_by_a_rotation_and_lost_by_a_collapse_onto_the_classes():
    random, labels = np.random.default_rng(0), np.arange(4).repeat(30)
    classes, rest = np.eye(16)[labels], random.normal(0, 0.3, (120, 16))
    rotation = np.linalg.qr(random.normal(size=(16, 16)))[0]
    assert variety_kept(classes + rest, (classes + rest) @ rotation, labels) == pytest.approx(1)
    assert variety_kept(classes + rest, classes + rest / 10, labels) < 0.05
    assert variety_kept(classes[::30], rest[::30], labels[::30]) == 1


@pytest.mark.parametrize(('rate', 'is_damaged'), [(2e-3, True), (1e-7, False)])
def test_training_warns_when_only_the_known_classes_are_left(
    tmp_path, make_config, learning, capsys, rate, is_damaged
):
    cfg = make_config(tmp_path, learning | {'model.blend': None})
    cfg.optim_wrapper.optimizer.lr = rate
    cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    apis.train(cfg)
    assert (WARNING in capsys.readouterr().out) == is_damaged
