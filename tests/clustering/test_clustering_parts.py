"""Each fast part against a slow, obvious version."""

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from focus_mm.clustering import count, graph, neighbours, scores
from focus_mm.clustering import linkage as our_linkage
from focus_mm.clustering.geometry import group_means, unit_rows
from focus_mm.clustering.linkage import agglomerate, average_cost, ward_cost

COSTS = [(ward_cost, 'ward', 'euclidean'), (average_cost, 'average', 'cosine')]


@pytest.fixture
def points():
    return unit_rows(np.random.default_rng(0).normal(size=(150, 8)))


@pytest.mark.parametrize(('cost', 'method', 'metric'), COSTS)
@pytest.mark.parametrize('num_groups', [150, 60])
def test_linkage_matches_scipy(points, cost, method, metric, num_groups, monkeypatch):
    monkeypatch.setattr(our_linkage, 'BLOCK_ELEMENTS', 1000)
    expected = linkage(points, method, metric)
    groups = fcluster(expected, num_groups, 'maxclust') - 1
    tree = agglomerate(group_means(points, groups), np.bincount(groups), cost)
    for size in (1, 2, 7, 40):
        assert (
            adjusted_rand_score(fcluster(expected, size, 'maxclust'), tree.cut(size)[groups]) == 1
        )


@pytest.mark.parametrize('cost', [ward_cost, average_cost])
@pytest.mark.parametrize('tied', [np.eye(12), np.ones((12, 1))], ids=['equidistant', 'identical'])
def test_linkage_gives_every_count_when_all_costs_tie(cost, tied):
    tree = agglomerate(tied, np.ones(12), cost)
    assert [len(set(tree.cut(size))) for size in range(1, 13)] == list(range(1, 13))


def test_neighbours_match_a_full_sort(points, monkeypatch):
    monkeypatch.setattr(neighbours, 'BLOCK_ELEMENTS', 1000)
    rows = np.arange(0, 150, 2)
    expected = np.argsort(-points[rows] @ points.T, axis=1)[:, 1:6]
    assert np.array_equal(neighbours.nearest_others(points, rows, 5), expected)


def test_approximate_neighbours_miss_few_in_clustered_data(monkeypatch):
    rng = np.random.default_rng(0)
    points = unit_rows(rng.normal(size=(30, 16)).repeat(40, 0) + 0.4 * rng.normal(size=(1200, 16)))
    exact = neighbours.nearest(points, points, 10)
    monkeypatch.setattr(neighbours, 'MAX_EXACT_KEYS', 1000)
    found = neighbours.nearest(points, points, 10)
    assert (exact[:, :, None] == found[:, None]).any(axis=2).mean() > 0.98


def test_a_point_is_never_its_own_neighbour():
    rows = np.arange(9)
    assert np.all(neighbours.nearest_others(np.ones((9, 1)), rows, 3) != rows[:, None])


def test_silhouettes_match_scikit_learn(points, monkeypatch):
    monkeypatch.setattr(scores, 'BLOCK_ROWS', 64)
    labels = np.append(np.arange(149) % 5, 5)
    expected = silhouette_samples(points, labels, metric='cosine')
    assert scores.silhouettes(points, labels) == pytest.approx(expected)
    assert scores.silhouettes(points, labels, np.array([3, 8])) == pytest.approx(expected[[3, 8]])


def test_retention_of_a_path_cut_once():
    path = sparse.csr_array(np.eye(5, k=1) + np.eye(5, k=-1))
    kept = (2 / 3 + 4 / 5) / 2
    assert scores.retention(path, np.array([0, 0, 1, 1, 1])) == pytest.approx(kept - 1 / 2)


def test_refining_returns_strays_to_their_neighbours(points):
    classes = np.arange(150) % 3
    links = graph.neighbour_graph(unit_rows(np.eye(8)[classes] + 0.3 * points), 10)
    damaged = np.where(np.arange(150) < 20, 0, classes)
    assert np.array_equal(graph.refine(damaged, links), classes)


@pytest.mark.parametrize(
    ('peak', 'expected', 'on_bound'),
    [(1, 2, True), (3, 3, False), (197, 197, False), (5000, 1000, True)],
)
def test_count_search_finds_the_exact_peak_in_few_tries(peak, expected, on_bound):
    best, search = count.search_count(lambda size: -abs(size - peak), 10_000, 'closeness')
    assert (best, search.on_bound) == (expected, on_bound)
    assert len(search.candidates) < 50
