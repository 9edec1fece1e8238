import numpy as np
import pytest

from focus_mm.clustering import sort_images
from focus_mm.clustering.distinctness import or_few_distinct
from focus_mm.clustering.geometry import unit_rows
from focus_mm.clustering.hierarchy import Hierarchy

FAMILIES, KINDS = np.arange(2).repeat(15), np.arange(6).repeat(5)


def points_of(family, kind, seed=0):
    random = np.random.default_rng(seed)
    points = 3 * random.normal(size=64) + random.normal(size=(30, 64))
    points += family * random.normal(size=(2, 64))[FAMILIES]
    return unit_rows(points + kind * random.normal(size=(6, 64))[KINDS]).astype(np.float32)


@pytest.mark.parametrize(
    ('family', 'kind', 'chosen', 'count'),
    [(1.2, 0.3, 1, 2), (1.2, 0.3, 6, 2), (0.5, 0.3, 1, 1), (4, 1, 6, 6)],
)
def test_a_few_distinct_groups_replace_only_what_is_chance(family, kind, chosen, count):
    points, labels = points_of(family, kind), KINDS % chosen
    assert or_few_distinct(points, labels, Hierarchy(points, None).partition).max() + 1 == count


@pytest.mark.parametrize('seed', range(5))
def test_two_small_classes_in_several_poses_are_two_clusters(seed):
    labels = sort_images(points_of(1.2, 0.6, seed)).labels
    assert len(set(zip(labels, FAMILIES, strict=True))) == labels.max() + 1 == 2


@pytest.mark.parametrize('seed', range(3))
@pytest.mark.parametrize(('apart', 'is_seen'), [(4, True), (0.5, False)])
def test_a_few_strangers_are_not_part_of_one_category(apart, is_seen, seed):
    random, is_stranger = np.random.default_rng(seed), np.arange(35) >= 30
    points = 3 * random.normal(size=64) + random.normal(size=(35, 64))
    # They vary among themselves too, or they would be a burst.
    points[is_stranger] += apart * random.normal(random.normal(size=64), 0.4, (5, 64))
    assert sort_images(points).labels.tolist() == (is_stranger & is_seen).tolist()
