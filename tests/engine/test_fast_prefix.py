import json

import pytest
import torch
from torch.nn.functional import cosine_similarity

from focus_mm import apis
from focus_mm.engine.checkpoints import read_checkpoint
from focus_mm.engine.fast_prefix import FastPrefix
from focus_mm.engine.loading import load_pretrained

ALWAYS = dict(custom_hooks=[dict(type='focus_mm.FastPrefixHook', min_views=0)])


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """Count the images that pass through the converted network."""
    pytest.importorskip('openvino')
    counts, run = [], FastPrefix.__call__
    monkeypatch.setattr(
        FastPrefix, '__call__', lambda *call: counts.append(len(call[1])) or run(*call)
    )
    return counts


def test_the_stand_in_gives_nearly_the_same_tokens_whatever_the_batch(tiny_weights, calls):
    loaded = load_pretrained(tiny_weights, 'cpu')
    backbone, before = loaded.model.backbone, loaded.fingerprint
    loaded.speed_up(may_convert=True)
    assert loaded.fingerprint != before
    images = torch.randn(5, 3, *backbone.img_size, generator=torch.Generator().manual_seed(0))
    fast = backbone.prefix(images, rough=True)
    assert cosine_similarity(fast, backbone.prefix(images), dim=-1).min() > 0.995
    assert backbone.prefix(images[3:4], rough=True).equal(fast[3:4])
    assert calls == [5, 1]


def test_training_learns_through_it_and_is_tested_exactly(tmp_path, make_config, learning, calls):
    cfg = make_config(tmp_path, learning | ALWAYS | {'model.amp': None, 'model.blend': None})
    checkpoint = apis.train(cfg)
    assert sum(calls) == 32 * 4
    assert apis.test(cfg, checkpoint)['clustering/mean/kmeans/all'] > 90
    assert sum(calls) == 32 * 4
    assert json.loads((tmp_path / 'results.json').read_text())['meta']['precision'] == 'fp32'


@pytest.mark.parametrize(
    'options', [{}, ALWAYS | {'model.amp': False}, ALWAYS | {'model.amp': True}]
)
def test_a_short_run_or_a_stated_precision_stays_in_pytorch(tmp_path, make_config, calls, options):
    assert read_checkpoint(apis.train(make_config(tmp_path, options)))['meta']['epoch'] == 2
    assert not calls
