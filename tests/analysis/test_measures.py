import math

import numpy as np
import pytest
import sklearn
from sklearn.preprocessing import normalize

from focus_mm.analysis import identity
from focus_mm.analysis.measures import consistency, novelty, usage
from focus_mm.analysis.observation import Observation


def test_usage_is_the_mean_over_images_and_not_that_of_the_pool():
    attention = np.array([[1, 0, 0, 0], [0, 0.5, 0.5, 0]])
    whole = Observation(None, attention, np.array([[0, 0, 0, 0], [5, 5, 5, 5]]), None)
    assert usage(whole) == pytest.approx(dict(patches_attended=1.5, pue=0, parts_in_use=1))
    split = usage(whole._replace(parts=np.array([[0, 1, 2, 3], [0, 0, 1, 1]])))
    assert split['pue'] == pytest.approx((math.log(4) + math.log(2)) / 2)
    assert split['parts_in_use'] == 3


def test_consistency_compares_copies_and_its_control_compares_strangers():
    first = Observation(None, np.array([[0.9, 0.1], [0.5, 0.5]]), np.array([[0, 1], [2, 2]]), None)
    second = Observation(None, first.attention[::-1], first.parts[::-1], None)
    there = 0.9 * math.log(0.9 / 0.5) + 0.1 * math.log(0.1 / 0.5)
    back = 0.5 * math.log(0.5 / 0.9) + 0.5 * math.log(0.5 / 0.1)
    assert consistency(first, second, [0, 1], [1, 0]) == pytest.approx(
        dict(
            attention_kl=0,
            attention_kl_control=(there + back) / 2,
            same_part=100,
            same_part_control=0,
        )
    )
    assert consistency(first, second, [0], [0])['attention_kl'] == pytest.approx(there)


def test_attention_of_zero_leaves_the_divergence_finite():
    seen = Observation(None, np.eye(2, dtype=np.float32), None, None)
    scores = consistency(seen, seen, [0, 1], [1, 0])
    assert scores.keys() == {'attention_kl', 'attention_kl_control'}
    assert math.isfinite(scores['attention_kl'])


def test_auroc_is_high_when_novel_images_have_more_entropy():
    entropies = np.array([0.0, 2.0, 1.0, 3.0])
    scores = novelty(entropies, np.array([True, True, False, False]))
    assert scores == dict(known=1, novel=2, auroc=75)
    assert novelty(entropies, np.ones(4, bool)) == dict(known=1.5, novel=None, auroc=None)


def test_a_duplicate_under_another_class_does_not_hide_the_source():
    sources = np.array([[1.0, 0.0], [1.0, 0.0]])
    scores = identity.identity_scores(
        identity.retrieve(sources, sources, [0, 1]), [0, 1], ['a', 'b']
    )
    assert scores == dict(own_source=100, own_class=100, own_class_without_source=0)


@sklearn.config_context(working_memory=0.002)
def test_retrieval_matches_a_sort_of_every_row():
    random = np.random.default_rng(0)
    sources, classes = normalize(random.normal(size=(30, 4))), random.choice(list('abc'), 30)
    own = random.permutation(30)[:20].tolist()
    queries = sources[own] + random.normal(size=(20, 4))
    orders = [np.argsort(-sources @ query).tolist() for query in queries]
    ranks = [order.index(row) + 1 for order, row in zip(orders, own, strict=True)]
    others = [order[order[0] == row] for order, row in zip(orders, own, strict=True)]

    found = identity.retrieve(queries, sources, own)
    assert found.rank.tolist() == ranks
    assert found.rank[found.worst(3)].tolist() == sorted(ranks, reverse=True)[:3]
    assert identity.identity_scores(found, own, classes) == pytest.approx(
        dict(
            own_source=5 * ranks.count(1),
            own_class=5 * sum(classes[[order[0] for order in orders]] == classes[own]),
            own_class_without_source=5 * sum(classes[others] == classes[own]),
        )
    )
