import itertools
import json

import numpy as np
import pytest
import torch
from sklearn.cluster import KMeans

from focus_mm.errors import InputError
from focus_mm.evaluation import ClusteringMetric, score_clusters


def test_one_match_serves_old_and_new():
    classes = np.array([0, 0, 0, 1, 1, 1])
    scores = score_clusters(classes, np.array([7, 7, 7, 7, 7, 3]), is_known=classes == 0)
    # Matched apart from Old, New would take cluster 7 too and score 67.
    assert [scores[name] for name in ('all', 'old', 'new')] == pytest.approx(
        [400 / 6, 100, 100 / 3]
    )


@pytest.mark.parametrize('seed', range(10))
def test_accuracy_is_that_of_the_best_permutation(seed):
    random = np.random.default_rng(seed)
    classes, clusters = random.integers(4, size=30), random.integers(2 + seed % 4, size=30)
    best = max(np.mean(np.array(p)[clusters] == classes) for p in itertools.permutations(range(5)))
    assert score_clusters(classes, clusters, classes < 2)['all'] == pytest.approx(100 * best)


@pytest.mark.parametrize('seed', range(10))
def test_scores_do_not_depend_on_how_clusters_are_numbered(seed):
    random = np.random.default_rng(seed)
    classes, clusters = random.integers(4, size=12), random.integers(4, size=12)
    renumbered = random.permutation(4)[clusters]
    expected = score_clusters(classes, clusters, classes < 2)
    assert score_clusters(classes, renumbered, classes < 2) == pytest.approx(expected)


def evaluate(tmp_path, domains, head=lambda label: {}, **options):
    metric = ClusteringMetric(out_file=str(tmp_path / 'results.json'), **options)
    metric.dataset_meta = dict(
        benchmark=None,
        source='source',
        holdout=0,
        classes=list('abcd'),
        known_classes=list('ab'),
        digest='0',
        marks=['partial'],
    )
    samples = [
        dict(
            embedding=torch.tensor(row),
            gt_label=torch.tensor([label]),
            domain=domain,
            is_reference=domain == 'source',
            **head(label),
        )
        for domain, (embeddings, labels) in domains.items()
        for row, label in zip(embeddings, labels, strict=True)
    ]
    metric.process(None, samples)
    return metric.evaluate(len(samples)), json.loads((tmp_path / 'results.json').read_text())


def blobs(num_classes, noise, seed=0):
    labels = np.repeat(np.arange(num_classes), 20)
    rows = np.eye(8)[labels] + noise * np.random.default_rng(seed).normal(size=(len(labels), 8))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32), labels


def test_results_file_has_each_domain_and_protocol_and_no_references(tmp_path):
    domains = dict(easy=blobs(4, 0.05), hard=blobs(4, 2), source=blobs(2, 0.05, seed=1))
    flat, results = evaluate(tmp_path, domains)
    assert list(results) == ['easy', 'hard', 'mean', 'meta']
    assert list(results['easy']) == ['kmeans', 'discover', 'discover_auto']
    perfect = dict(all=100, old=100, new=100, nmi=100, ari=100, num_clusters=4, auroc=100)
    assert all(scores == pytest.approx(perfect) for scores in results['easy'].values())
    mean = (100 + results['hard']['kmeans']['new']) / 2
    assert results['mean']['kmeans']['new'] == flat['clustering/mean/kmeans/new'] == mean
    assert results['meta']['num_images'] == dict(easy=80, hard=80)
    assert results['meta']['marks'] == ['partial']


def test_kmeans_protocol_is_one_start_on_the_target_alone(tmp_path):
    embeddings, labels = blobs(4, 0.6)
    domains = dict(target=(embeddings, labels), source=blobs(2, 0.6, seed=1))
    _, results = evaluate(tmp_path, domains, protocols='kmeans')
    clusters = KMeans(4, n_init=1, random_state=0).fit_predict(embeddings)
    del results['target']['kmeans']['auroc']
    assert results['target']['kmeans'] == pytest.approx(
        score_clusters(labels, clusters, labels < 2)
    )


def test_new_is_null_without_novel_classes(tmp_path):
    _, results = evaluate(tmp_path, dict(target=blobs(2, 0.05)), protocols='kmeans')
    assert results['mean']['kmeans']['new'] is None


def test_native_scores_the_heads_prediction_and_auroc_its_novelty_scores(tmp_path):
    def head(label):
        return dict(prediction=min(label, 2), entropy=label, energy=-(label % 3))

    domains = dict(target=blobs(4, 0.05), source=blobs(2, 0.05, seed=1))
    _, results = evaluate(tmp_path, domains, head, protocols='native')
    expected = dict(all=75, old=100, new=50, num_clusters=3, auroc_entropy=100, auroc_energy=37.5)
    assert expected.items() <= results['mean']['native'].items()


def test_native_is_refused_without_a_prediction(tmp_path):
    with pytest.raises(InputError, match='SimGCDHead'):
        evaluate(tmp_path, dict(target=blobs(4, 0.05)), protocols='native')


def test_auroc_is_null_without_novel_classes(tmp_path):
    domains = dict(target=blobs(2, 0.05), source=blobs(2, 0.05, seed=1))
    assert evaluate(tmp_path, domains, protocols='kmeans')[1]['mean']['kmeans']['auroc'] is None
