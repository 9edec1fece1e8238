import json

from focus_mm import apis
from focus_mm.engine.checkpoints import read_checkpoint
from focus_mm.models import CosineClsHead
from focus_mm.registry import MODELS


def test_a_head_that_asks_is_told_the_number_of_all_classes(tmp_path, make_config):
    @MODELS.register_module(force=True)
    class OpenHead(CosineClsHead):
        def __init__(self, num_classes, in_channels, num_all_classes):
            super().__init__(num_all_classes, in_channels)

    cfg = make_config(tmp_path, {'model.head.type': 'focus_mm.OpenHead', 'train_cfg.max_epochs': 1})
    cfg.test_evaluator.protocols = cfg.val_evaluator.protocols = 'kmeans'
    checkpoint = apis.train(cfg)
    head = read_checkpoint(checkpoint)['focus_mm']['model']['head']
    assert (head['num_classes'], head['num_all_classes']) == (2, 4)
    # With fewer novel classes on disk, the weights must still fit.
    cfg.train_dataloader.dataset.classes = 3
    apis.test(cfg, checkpoint)
    meta = json.loads((tmp_path / 'results.json').read_text())['meta']
    assert (meta['weights'], meta['split']['novel']) == (str(checkpoint), ['red'])


def test_further_training_on_other_classes_follows_the_data(tmp_path, make_config):
    options = {'model.head.width': 64, 'train_cfg.max_epochs': 1}
    first = apis.train(make_config(tmp_path / 'a', options, 'gcd_vitb16_cars_real'))
    options |= {'load_from': str(first), 'train_dataloader.dataset.source': 'night'}
    second = apis.train(make_config(tmp_path / 'b', options, 'gcd_vitb16_cars_real'))
    heads = (read_checkpoint(path)['focus_mm']['model']['head'] for path in (first, second))
    assert [head['num_classes'] for head in heads] == [2, 4]


def test_one_option_swaps_a_head_that_takes_less_from_the_data(tmp_path, make_config):
    options = {'model.head.type': 'focus_mm.CosineClsHead', 'train_cfg.max_epochs': 1}
    saved = read_checkpoint(apis.train(make_config(tmp_path, options, 'simgcd_vitb16_cars_real')))
    assert saved['focus_mm']['model']['head'] == dict(type='focus_mm.CosineClsHead', num_classes=2)
