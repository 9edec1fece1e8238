import subprocess
import sys

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from focus_mm.clustering import METHODS, discover, sample


def blobs(sizes, noise=0.5, width=48, seed=0):
    """Points around class centres that do not depend on the seed, and their classes."""
    classes = np.arange(len(sizes)).repeat(sizes)
    centres = np.random.default_rng(100).normal(size=(len(sizes), width))
    offsets = np.random.default_rng(seed).normal(size=(len(classes), width))
    return centres[classes] + noise * offsets, classes


def same_partition(first, second):
    return adjusted_rand_score(first, second) == 1


@pytest.mark.parametrize('count_given', [True, False])
@pytest.mark.parametrize(
    'sizes',
    [[40] * 2, [30] * 7, [10] * 37, [4] * 12, [200, 90, 40, 20, 10]],
    ids=['two', 'seven', 'many', 'tiny classes', 'long tail'],
)
def test_recovers_clear_classes(sizes, count_given):
    points, classes = blobs(sizes)
    result = discover(points, len(sizes) if count_given else None)
    assert same_partition(classes, result.labels)
    assert result.num_clusters == len(sizes)
    assert (result.search is None) == count_given


@pytest.mark.parametrize('method', METHODS)
def test_result_is_ordered_bounded_and_repeatable(method):
    points, _ = blobs([10, 50, 20, 30], noise=2)
    known, original = blobs([10, 10], seed=1), points.copy()
    first, second = (discover(points, 4, known, method=method) for _ in range(2))
    sizes = np.bincount(first.labels).tolist()
    assert len(sizes) == 4
    assert sizes == sorted(sizes, reverse=True)
    assert np.all((first.confidence >= 0) & (first.confidence <= 1))
    assert np.array_equal(first.labels, second.labels)
    assert np.array_equal(first.confidence, second.confidence)
    assert np.array_equal(points, original)


def test_only_the_direction_of_a_row_counts():
    points, _ = blobs([30] * 4, noise=2)
    lengths = 2.0 ** np.random.default_rng(0).integers(-20, 20, (len(points), 1))
    assert np.array_equal(discover(points).labels, discover(points * lengths).labels)


def test_an_image_between_two_classes_is_the_least_confident():
    points, classes = blobs([30] * 3)
    between = points[classes < 2].mean(axis=0)
    assert discover(np.vstack([points, between]), 3).confidence.argmin() == len(points)


def test_the_search_shows_its_evidence():
    search = discover(blobs([20] * 5)[0]).search
    assert list(search.candidates) == sorted(set(search.candidates))
    assert search.candidates[np.argmax(search.scores)] == 5
    assert not search.on_bound
    assert discover(blobs([20] * 2)[0]).search.on_bound


@pytest.mark.parametrize('subgroups_per_class', [1, 3])
def test_known_classes_come_out_as_fine_as_their_labels(subgroups_per_class):
    def families_of_three(seed):
        points, subgroups = blobs([20] * 12, noise=0.4, seed=seed)
        return points + 1.5 * blobs([1] * 4, noise=0)[0][subgroups // 3, ::-1], subgroups

    source, subgroups = families_of_three(seed=1)
    classes, is_known = subgroups // subgroups_per_class, subgroups < 6
    result = discover(families_of_three(seed=0)[0], known=(source[is_known], classes[is_known]))
    assert same_partition(classes[is_known], result.labels[is_known])


def test_known_images_teach_it_to_ignore_pose():
    def posed(num_classes, seed):
        points, classes = blobs([40] * num_classes, noise=0.3, seed=seed)
        pose = np.arange(len(points)) % 4
        return points + 1.5 * np.random.default_rng(7).normal(size=(4, 48))[pose], classes

    points, classes = posed(4, seed=0)
    assert adjusted_rand_score(classes, discover(points, 4).labels) < 0.1
    assert same_partition(classes, discover(points, 4, known=posed(2, seed=1)).labels)


def test_wide_embeddings_and_one_known_image_per_class():
    points, classes = blobs([20] * 5, width=300)
    result = discover(points, known=(points[[0, 20]], ['cat', 'dog']))
    assert same_partition(classes, result.labels)


def test_images_beyond_the_sample_follow_their_neighbours(monkeypatch):
    monkeypatch.setattr(sample, 'MAX_SAMPLE', 100)
    points, classes = blobs([80] * 5)
    assert same_partition(classes, discover(points).labels)
    assert discover(points, 150).num_clusters == 150


def test_large_inputs_take_the_shortcuts_and_stay_right():
    points, classes = blobs([300] * 40, width=24, noise=0.3)
    result = discover(points)
    assert same_partition(classes, result.labels)
    assert result.search.candidates[-1] == 1000


def test_copies_do_not_change_the_clusters():
    points, _ = blobs([15] * 4, noise=1.5)
    assert same_partition(discover(points).labels.repeat(12), discover(points.repeat(12, 0)).labels)


@pytest.mark.parametrize('num_images', [1, 2, 3, 5, 9])
def test_tiny_inputs_fill_every_count(num_images):
    points = np.random.default_rng(0).normal(size=(num_images, 16))
    for count in range(1, num_images + 1):
        assert set(discover(points, count).labels) == set(range(count))
    estimated = discover(points, known=(points[:1], [0]))
    assert estimated.num_clusters in estimated.search.candidates
    assert np.isfinite(estimated.confidence).all()


@pytest.mark.parametrize('method', METHODS)
@pytest.mark.parametrize('count', [None, 3])
@pytest.mark.parametrize('value', [0, 1])
def test_identical_images_make_one_cluster(method, count, value):
    result = discover(np.full((8, 4), value), count, (np.eye(4)[:2], [0, 1]), method=method)
    assert result.labels.tolist() == [0] * 8
    assert result.num_clusters == 1
    assert np.isfinite(result.confidence).all()


def test_images_that_differ_only_by_rounding_still_fill_the_count():
    points = 1 + 1e-7 * np.random.default_rng(0).normal(size=(60, 16))
    result = discover(points, 3)
    assert result.num_clusters == 3
    assert np.isfinite(result.confidence).all()


def test_kmeans_is_the_published_protocol():
    points, _ = blobs([40] * 6, noise=3)
    expected = KMeans(6, n_init=1, random_state=3).fit_predict(normalize(points.astype('f4')))
    assert same_partition(expected, discover(points, 6, method='kmeans', seed=3).labels)


def test_brent_search_finds_a_count_that_recovers_the_known_classes():
    points, _ = blobs([5] * 6)
    result = discover(points, known=blobs([10] * 4, seed=1), method='kmeans')
    scores = dict(zip(result.search.candidates, result.search.scores, strict=True))
    assert scores[result.num_clusters] == max(scores.values()) > min(scores.values())
    assert min(scores) >= 4


def test_semi_supervised_kmeans_is_held_by_the_labels():
    # The target alone would split left from right; the labels say top from bottom.
    corners = np.array([[x, y, 10] for y in (-1, 1) for x in (-1.2, 1.2)])
    points, rows = corners.repeat(5, axis=0), np.arange(2).repeat(10)
    known = points.repeat(10, axis=0), rows.repeat(10)
    assert same_partition(rows, discover(points, 2, known, method='semi_supervised_kmeans').labels)


def test_semi_supervised_kmeans_finds_novel_classes():
    points, classes = blobs([20] * 5)
    result = discover(points, 5, blobs([10] * 3, seed=1), method='semi_supervised_kmeans')
    assert same_partition(classes, result.labels)


EYE = np.eye(4)


@pytest.mark.parametrize(
    ('arguments', 'cause'),
    [
        (dict(embeddings=np.empty((0, 4))), 'non-empty N x D'),
        (dict(embeddings=np.ones(4)), 'non-empty N x D'),
        (dict(embeddings=[['a']]), 'array of numbers'),
        (dict(embeddings=[[1, 2], [np.nan, 1]]), 'NaN or infinity in 1 of 2 rows, first in row 1'),
        (dict(num_clusters=5), '5 clusters from 4 images'),
        (dict(num_clusters=0), 'at least 1'),
        (dict(num_clusters=2.5), 'an integer'),
        (dict(method='dbscan'), 'method must be one of'),
        (dict(known=EYE), 'must be a pair'),
        (dict(known=(np.eye(3), [0, 1, 2])), '3 dimensions, not 4'),
        (dict(known=(EYE, [0, 1])), 'needs 4 labels'),
        (dict(known=(EYE + np.inf, [0] * 4)), 'known embeddings hold NaN'),
        (dict(method='kmeans'), 'needs num_clusters'),
        (dict(method='semi_supervised_kmeans', num_clusters=2), 'needs known'),
        (dict(method='semi_supervised_kmeans', num_clusters=2, known=(EYE, range(4))), 'of the 4'),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        discover(**{'embeddings': EYE, **arguments})


def test_importing_loads_no_framework():
    code = 'import sys, focus_mm.clustering; print(*sys.modules)'
    modules = subprocess.check_output([sys.executable, '-c', code], text=True).split()
    assert not {'torch', 'mmengine', 'mmcv', 'mmpretrain'} & set(modules)


@pytest.mark.parametrize('seed', range(3))
def test_even_classes_are_not_left_in_their_families(seed):
    """Merging each family and spending the count on odd images has the better silhouette."""
    rng = np.random.default_rng(seed)
    classes = np.arange(12).repeat(40)
    points = rng.normal(size=(4, 64))[classes // 3] + 0.3 * rng.normal(size=(12, 64))[classes]
    points += 0.8 * rng.normal(size=points.shape)
    odd = (np.arange(480) % 40 < 3) & (classes % 3 == 0)
    points[odd] += rng.normal(size=(12, 64))[classes[odd]]
    assert np.bincount(discover(points, 12).labels).max() < 2.5 * 40  # A family has 3 x 40.


def test_one_known_class_does_not_merge_the_others():
    points, _ = blobs([30] * 7)
    # From another domain, so that its images' neighbours are spread over the clusters.
    examples = np.random.default_rng(1).normal(size=(20, 48))
    assert discover(points, known=(examples, [0] * 20)).num_clusters == 7
