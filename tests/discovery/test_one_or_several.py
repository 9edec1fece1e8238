from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from focus_mm.clustering import CountSearch
from focus_mm.clustering.geometry import group_means, unit_rows
from focus_mm.discovery import one_or_several
from focus_mm.discovery.discovery import Discovery
from focus_mm.discovery.encoders import Named
from focus_mm.discovery.records import Category, Images, Joint, Knowledge, Member, no_vectors
from focus_mm.discovery.sorting import sort

HALVES = np.arange(2).repeat(20)
WIDTH = 64


def folder(apart, num_clusters, shared=2):
    """Return two groups that lie so far `apart`, as if that many clusters had been estimated."""
    random = np.random.default_rng(0)
    points = shared * random.normal(size=WIDTH) + apart * random.normal(size=(2, WIDTH))[HALVES]
    points = unit_rows(points + random.normal(size=points.shape)).astype(np.float32)
    zeros = np.zeros(len(points), int)
    unsorted = Discovery(
        Images([Path('images')], zeros, [f'{row}.jpg' for row in range(len(points))], zeros),
        points,
        Joint((Member('model', '', WIDTH, 1, 1, True),), None),
        Knowledge(no_vectors(), no_vectors()),
        categories={},
        labels=zeros - 1,
        confidence=zeros * 0.0,
        holds=zeros,
        clusters=zeros,
        skipped=[],
    )
    halved = replace(sort(unsorted, 2, afresh=True), search=CountSearch((2, 3), (2, 1), '', False))
    if num_clusters == 2:
        return replace(halved, labels=HALVES)
    return replace(halved, labels=zeros, categories={0: Category('cluster_0', False)})


def settle(discovery, words_agree):
    means = group_means(discovery.embeddings, HALVES)
    words = unit_rows(means.mean(axis=0, keepdims=True) if words_agree else means)
    with patch.object(one_or_several, 'Vocabulary') as vocabulary:
        vocabulary().search().vectors = words
        return one_or_several.settled_by_words(discovery, texts=None)


@pytest.mark.parametrize(
    ('apart', 'before', 'words_agree', 'after'),
    [
        (0.45, 2, True, 1),
        (0.45, 2, False, 2),
        (0.7, 2, True, 2),
        (0.7, 1, False, 2),
        (0.7, 1, True, 1),
        (0.45, 1, False, 1),
    ],
)
def test_words_overrule_only_where_the_clusters_leave_a_doubt(apart, before, words_agree, after):
    settled = settle(folder(apart, before), words_agree)
    assert list(settled.categories) == list(range(after))
    assert len(set(zip(settled.labels, HALVES, strict=True))) == 2
    assert settled.search.alternatives == (() if after == before else (before,))


def test_words_have_no_say_in_a_narrow_field():
    assert len(settle(folder(0.45, 2, shared=8), words_agree=True).categories) == 2


def test_words_have_no_say_against_a_given_count_or_known_classes():
    discovery = folder(0.45, 2)
    known = Knowledge(Named(['dog'], discovery.embeddings[:1]), no_vectors())
    for each in replace(discovery, search=None), replace(discovery, knowledge=known):
        assert settle(each, words_agree=True) is each
