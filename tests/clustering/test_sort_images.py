import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from focus_mm.clustering import sort_images
from focus_mm.clustering.geometry import unit_rows
from focus_mm.discovery.verdict import GOOD, POOR

WIDTH = 96
NAMES = np.array(list('abcdefghij'))
CENTRES = unit_rows(np.random.default_rng(1234).normal(size=(10, WIDTH)))


def images(sizes, seed=0, noise=0.06):
    classes = np.arange(len(sizes)).repeat(sizes)
    scatter = np.random.default_rng(seed).normal(0, noise, (len(classes), WIDTH))
    return unit_rows(CENTRES[classes] + scatter), classes


def examples(sizes):
    points, classes = images(sizes, seed=99)
    return points, NAMES[classes]


def given_names(sorting):
    return np.array([name or '' for name in sorting.names])[sorting.labels]


@pytest.mark.parametrize('shots', [1, 10])
@pytest.mark.parametrize(
    'sizes',
    [[1], [1] * 10, [45], [600], [45, 45, 3, 45], [30] * 10],
    ids=['one image', 'one of each', 'one class', 'much of one', 'a rare class', 'many'],
)
def test_with_every_class_labelled_each_image_gets_its_name(sizes, shots):
    points, classes = images(sizes)
    assert (given_names(sort_images(points, examples([shots] * 10))) == NAMES[classes]).all()


@pytest.mark.parametrize('novel', [0, 15])
def test_a_folder_of_one_varied_class_does_not_fall_into_its_breeds(novel):
    breeds = unit_rows(np.random.default_rng(5).normal(size=(5, WIDTH)))
    points, classes = images([45, *[0] * 8, novel])
    points[:45] = unit_rows(points[:45] + 0.9 * breeds.repeat(9, axis=0))
    known, names = examples([10] * 5)
    known[:10] = unit_rows(known[:10] + 0.9 * breeds.repeat(2, axis=0))
    sorting = sort_images(points, (known, names))
    assert (given_names(sorting) == np.where(classes == 0, 'a', '')).all()
    assert len(set(sorting.clusters[:45])) == 1


def test_classes_without_examples_come_out_novel_and_apart():
    points, classes = images([30] * 6)
    sorting = sort_images(points, examples([5] * 3))
    assert (given_names(sorting) == np.where(classes < 3, NAMES[classes], '')).all()
    assert len(set(zip(classes, sorting.labels, strict=True))) == len(sorting.names) == 6


def test_a_list_of_names_leaves_the_unlisted_classes_novel():
    points, classes = images([30] * 6)
    words = dict(zip(NAMES[:4], 0.15 * CENTRES[:4] @ points.T, strict=True))
    sorting = sort_images(points, words=words)
    assert (given_names(sorting) == np.where(classes < 4, NAMES[classes], '')).all()


def test_names_and_examples_each_bring_their_classes():
    points, classes = images([30] * 6)
    words = dict(zip(NAMES[2:5], 0.15 * CENTRES[2:5] @ points.T, strict=True))
    sorting = sort_images(points, examples([5, 5]), words)
    assert (given_names(sorting) == np.where(classes < 5, NAMES[classes], '')).all()


def test_a_burst_counts_once():
    scenes, classes = images([8] * 7)
    jitter = np.random.default_rng(1).normal(0, 0.008, (10 * len(scenes), WIDTH))
    labels = sort_images(scenes.repeat(10, axis=0) + jitter).labels
    assert len(set(zip(classes.repeat(10), labels, strict=True))) == labels.max() + 1 == 7


@pytest.mark.parametrize('seed', range(3))
def test_one_category_is_one_cluster(seed):
    assert sort_images(images([45], seed)[0]).names == [None]


def fine_classes():
    """Draw three images of each of 36 classes, which come in three families."""
    random, classes = np.random.default_rng(0), np.arange(36).repeat(3)
    centres = CENTRES[np.arange(36) % 3] + random.normal(0, 0.1, (36, WIDTH))
    return unit_rows(centres[classes] + random.normal(0, 0.05, (108, WIDTH))), classes


@pytest.mark.parametrize('is_one_labelled', [False, True])
def test_a_small_folder_of_fine_classes_is_not_sorted_into_families(is_one_labelled):
    points, classes = fine_classes()
    known = (points[:1] + 0.003, ['a']) if is_one_labelled else None
    assert adjusted_rand_score(classes, sort_images(points, known).labels) > 0.8


def test_a_small_folder_of_coarse_classes_stays_whole_and_sure():
    points, classes = images([25] * 4)
    sorting = sort_images(points)
    assert adjusted_rand_score(classes, sorting.labels) == 1
    assert sorting.confidence.mean() > GOOD


def test_one_example_does_not_vouch_for_a_folder_that_the_encoder_cannot_tell_apart():
    points = unit_rows(images([4] * 10, noise=0.5)[0] + 3 * CENTRES[0])
    assert sort_images(points[1:], (points[:1], ['a'])).confidence.mean() < POOR


def test_sorting_again_builds_on_the_groundwork(monkeypatch):
    points, classes = images([30] * 5)
    first, answered = sort_images(points), [0, 30, 60]
    monkeypatch.delattr('focus_mm.clustering.sorting.take_sample')
    known = points[answered], NAMES[classes[answered]]
    again = sort_images(points, known, clusters=first.clusters, groundwork=first.groundwork)
    assert (given_names(again) == np.where(classes < 3, NAMES[classes], '')).all()
    assert again.groundwork is first.groundwork


def test_the_groundwork_is_laid_anew_if_one_scene_gets_two_names():
    scenes, _ = images([8] * 7)
    points = scenes.repeat(3, axis=0) + np.random.default_rng(1).normal(0, 0.008, (168, WIDTH))
    first = sort_images(points)
    assert first.groundwork.scene_of[0] == first.groundwork.scene_of[1]
    known = points[:2], ['a', 'b']
    again = sort_images(points, known, clusters=first.clusters, groundwork=first.groundwork)
    assert again.groundwork is not first.groundwork


def test_the_first_questions_cover_the_novel_clusters_and_none_is_answered_already():
    points, classes = images([30] * 5)
    answered = [0, 1, 30, 31]
    asked = sort_images(points, (points[answered], NAMES[classes[answered]])).questions
    assert sorted(classes[asked[:3]]) == [2, 3, 4]
    assert sorted(asked) == sorted(set(range(150)) - set(answered))


def test_an_answer_follows_a_drawn_out_class_beyond_the_other_class_mean():
    # Two arcs lie side by side, and are answered at opposite ends.
    angles = np.tile(np.linspace(0, 1.2, 150), 2)
    classes = np.arange(2).repeat(150)
    along = np.stack([np.cos(angles), np.sin(angles), 0.45 * classes], axis=1)
    points = along @ CENTRES[:3] + np.random.default_rng(0).normal(0, 0.02, (300, WIDTH))
    answered = [0, 10, 20, 279, 289, 299]
    known = points[answered], NAMES[classes[answered]]
    sorting = sort_images(points, known, clusters=classes)
    assert (given_names(sorting) == NAMES[classes]).mean() > 0.95


def test_confidence_falls_with_the_accuracy():
    known, means = examples([3] * 10), []
    for noise in (0.06, 0.5):
        points, classes = images([20] * 10, noise=noise)
        sorting = sort_images(points, known)
        means.append([(given_names(sorting) == NAMES[classes]).mean(), sorting.confidence.mean()])
    (_, easy), (accuracy, hard) = means
    assert easy > 0.9 and accuracy < 0.6 and hard < 0.6


def test_a_name_does_not_claim_the_look_alikes_that_its_examples_refuse():
    points, classes = images([30] * 6)
    # To the text model, the three novel classes look like the known ones.
    texts = CENTRES[:3] + 0.9 * CENTRES[3:6]
    words = dict(zip(NAMES[:3], 0.05 * texts @ points.T, strict=True))
    assert (given_names(sort_images(points, words=words))[classes >= 3] != '').mean() > 0.5
    sorting = sort_images(points, examples([3] * 3), words)
    assert (given_names(sorting) == np.where(classes < 3, NAMES[classes], '')).all()


@pytest.mark.parametrize('size', [2, 3])
def test_a_given_count_finds_categories_that_are_smaller_than_a_neighbourhood(size):
    random, classes = np.random.default_rng(0), np.arange(40).repeat(size)
    # Families of four classes, so that an image's further neighbours are of its relatives.
    centres = random.normal(size=(10, WIDTH)).repeat(4, axis=0) + random.normal(size=(40, WIDTH))
    points = centres[classes] + random.normal(size=(len(classes), WIDTH))
    assert adjusted_rand_score(classes, sort_images(points, num_clusters=40).labels) > 0.97
