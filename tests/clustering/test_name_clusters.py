import numpy as np
import pytest

from focus_mm.clustering import name_clusters

WIDTH = 128
NAMES = np.array(['ant', 'bee', 'cat', 'dog'])
CENTRES = np.random.default_rng(0).normal(size=(7, WIDTH))
# Class 4 is novel but looks like class 3, as a horse does a dog.
CENTRES[4] = 0.5 * CENTRES[3] + 0.87 * CENTRES[4]


def domain(classes, seed):
    """Thirty images of each entry of `classes`, all shifted by the domain's strong style."""
    rng = np.random.default_rng(seed)
    groups = np.arange(len(classes)).repeat(30)
    style = 1.5 * rng.normal(size=WIDTH)
    return CENTRES[classes][groups] + style + rng.normal(size=(len(groups), WIDTH)), groups


@pytest.fixture(scope='module')
def known():
    points, classes = domain([0, 1, 2, 3], seed=1)
    return points, NAMES[classes]


@pytest.mark.parametrize(
    'classes',
    [[6, 2, 0, 4, 3, 5, 1], [0, 1, 2, 4, 5], [3, 2, 1, 0], [5, 6], [0, 0, 1, 2, 5], [2]],
    ids=['all', 'one absent', 'no novel', 'no known', 'one split', 'single'],
)
def test_names_known_classes_across_a_domain_gap(known, classes):
    names = name_clusters(*domain(classes, seed=2), known)
    assert names.is_known.tolist() == [c < 4 for c in classes]
    assert names.nearest[names.is_known].tolist() == [NAMES[c] for c in classes if c < 4]


def test_a_novel_cluster_still_has_a_nearest_class(known):
    names = name_clusters(*domain([0, 3, 4], seed=2), known)
    assert (names.nearest[2], names.is_known[2]) == ('dog', False)


def test_known_images_score_above_novel_ones(known):
    points, classes = domain(list(range(7)), seed=2)
    scores = name_clusters(points, classes, known).known_score
    assert scores[classes < 4].min() > scores[classes >= 4].max()


def test_one_known_class_in_the_same_domain(known):
    names = name_clusters(*domain([5, 0, 6], seed=1), (known[0][:30], known[1][:30]))
    assert names.is_known.tolist() == [False, True, False]


def test_one_image_against_itself():
    names = name_clusters(CENTRES[:1], [0], (CENTRES[:1], [9]))
    assert (names.nearest.tolist(), names.is_known.tolist()) == ([9], [True])


@pytest.mark.parametrize('labels', [[0, 1], [0, 2, 2], [-1, 0, 1], [0.0, 1.0, 2.0]])
def test_refuses_labels_that_are_not_a_partition(known, labels):
    with pytest.raises(ValueError, match='labels must'):
        name_clusters(CENTRES[:3], labels, known)
