import json

import numpy as np
import pytest
import torch
from sklearn.cluster import KMeans

from focus_mm import apis
from focus_mm.datasets import TriDomainDataset
from focus_mm.datasets.benchmarks import load_benchmark
from focus_mm.errors import InputError
from focus_mm.evaluation import score_clusters
from focus_mm.evaluation.published import score_starts
from focus_mm.sweeps import load_sweep


def test_the_published_split_of_pacs(tmp_path, make_domain):
    make_domain(tmp_path / 'photo', load_benchmark('pacs').classes, count=1)
    dataset = TriDomainDataset(
        tmp_path, 'photo', 'train', benchmark='pacs', class_split='published'
    )
    assert dataset.classes.known == ['giraffe', 'guitar', 'horse', 'house']


def test_each_view_is_a_point_of_its_own():
    labels = np.arange(4).repeat(10)
    views = np.eye(8)[labels, None] + np.random.default_rng(0).normal(0, 0.5, (40, 2, 8))
    outputs = dict(embedding=views[:, 0], further_views=views[:, 1:], label=labels)
    clusters = KMeans(4, n_init=1, random_state=3).fit_predict(views.reshape(80, 8))
    expected = score_clusters(labels.repeat(2), clusters, labels.repeat(2) < 2)
    assert score_starts(outputs, 2, [3]) == [pytest.approx(expected)]
    with pytest.raises(InputError, match='test_views=2'):
        score_starts(dict(embedding=views[:, 0], label=labels), 2, [3])


def test_only_the_oracle_sees_the_earlier_checkpoints(tmp_path, make_config, learning):
    options = learning | {'default_hooks.checkpoint': dict(interval=20, max_keep_ckpts=-1)}
    learnt = apis.train(make_config(tmp_path, options | {'model.blend': None}))
    # A later checkpoint whose last block wipes out what was learnt.
    spoilt = torch.load(learnt)
    generator = torch.Generator().manual_seed(0)
    for name, weight in spoilt['state_dict'].items():
        if name.startswith('backbone.layers.1.'):
            weight.normal_(generator=generator)
    torch.save(spoilt, tmp_path / 'epoch_40.pth')

    published = load_sweep('pacs_published').rows['FoCUS'].test_options
    cfg = make_config(tmp_path, options | published | {'model.blend': None})
    scores = apis.test(cfg, tmp_path / 'epoch_40.pth')
    assert scores['clustering/mean/published/all'] < 70
    assert scores['clustering/mean/published_oracle/all'] > 90
    meta = json.loads((tmp_path / 'results.json').read_text())['meta']
    assert meta['oracle_checkpoints'] == ['epoch_20.pth', 'epoch_40.pth']
    assert len(meta['oracle_draws']['night']) == 10
