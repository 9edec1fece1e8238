"""The map's sample and layout."""

import numpy as np
from scipy.spatial.distance import cdist

from focus_mm.visualization import embedding_map
from focus_mm.visualization.embedding_map import lay_out_map, sample_clusters


def test_the_sample_is_proportional_and_keeps_the_smallest_clusters():
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1, 2, 3], [6000, 3000, 1, 2]))
    sample = sample_clusters(labels, 92)
    assert len(set(sample)) == 92
    assert np.bincount(labels[sample]).tolist() == [60, 30, 1, 1]


def test_separate_clusters_stay_separate_and_carry_their_own_pin():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=90)
    layout = lay_out_map(rng.normal(np.eye(8)[labels], 0.05), labels, to_pin=[2, 1, 0])

    assert layout.num_points == 90
    assert set(layout.pins) == {0, 1, 2}
    for label, points in layout.points.items():
        assert len(points) == (labels == label).sum()
        assert layout.pins[label] in points
        others = layout.points[(label + 1) % 3]
        assert cdist(points, points).max() < cdist(points, others).min()
        assert 0 < np.min(points) < np.max(points) < 100


def test_a_pin_without_room_moves_to_another_image_of_its_cluster(monkeypatch):
    positions = np.array([[50.0, 50], [52, 50], [55, 50], [70, 50]])
    monkeypatch.setattr(embedding_map, 'place', lambda *_: positions)
    pins = lay_out_map(np.eye(4), np.array([0, 1, 1, 1]), to_pin=[0, 1]).pins
    assert pins == {0: [50, 50], 1: [70, 50]}


def test_of_two_pins_in_one_place_the_earlier_is_kept():
    assert lay_out_map(np.ones((2, 4)), np.array([0, 1]), to_pin=[1, 0]).pins == {1: [50, 50]}


def test_the_map_is_remembered_across_clusterings_and_made_again_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv('FOCUS_MM_CACHE', str(tmp_path))
    points = np.random.default_rng(0).normal(size=(30, 4))

    def places(embeddings, count):
        drawn = lay_out_map(embeddings, np.arange(30) % count, [])
        return sorted(place for cloud in drawn.points.values() for place in cloud)

    first = places(points, 2)
    assert places(points, 3) == first
    (cached,) = tmp_path.rglob('*.npz')
    cached.write_bytes(cached.read_bytes()[:100])
    assert places(points, 2) == first != places(points + 1, 2)
