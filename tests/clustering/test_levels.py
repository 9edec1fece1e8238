import numpy as np
import pytest

from focus_mm.clustering import odds, sort_images
from focus_mm.clustering.geometry import unit_rows
from focus_mm.clustering.hierarchy import Hierarchy
from focus_mm.clustering.levels import Levels


@pytest.mark.parametrize(('within_subgroups', 'is_overruled'), [(0.5, False), (0.05, True)])
def test_a_finer_level_wins_only_if_it_lies_as_far_apart(
    within_subgroups, is_overruled, monkeypatch
):
    random = np.random.default_rng(0)
    groups, subgroups = np.arange(4).repeat(40), np.arange(32).repeat(5)
    points = random.normal(size=(4, 64))[groups] + 0.4 * random.normal(size=(32, 64))[subgroups]
    points = unit_rows(points + within_subgroups * random.normal(size=points.shape))
    be_sure_of(32, monkeypatch)
    points = points.astype(np.float32)
    chosen = Levels(points, Hierarchy(points, None)).choose(groups)
    assert (chosen.max() > 20) == is_overruled


def be_sure_of(count, monkeypatch):
    weights = dict(fineness=100 * np.log(count), fineness_squared=-50)
    monkeypatch.setattr(odds, 'MEANT_LEVEL', odds.Odds(0, weights))


def cloud_of_poses(shared, per_pose=8, pose=0.4):
    """Points of one category, in 25 poses. `shared` is the weight of what all share."""
    random = np.random.default_rng(0)
    poses = random.normal(size=(25, 128)).repeat(per_pose, axis=0)
    common = shared * random.normal(size=128)
    return unit_rows(common + pose * poses + random.normal(size=poses.shape)).astype(np.float32)


@pytest.mark.parametrize(('shared', 'is_one'), [(1.3, True), (0.3, False), (6, False)])
def test_faint_clusters_are_one_category_only_if_it_is_of_a_usual_width(
    shared, is_one, monkeypatch
):
    be_sure_of(25, monkeypatch)
    points = cloud_of_poses(shared)
    hierarchy = Hierarchy(points, None)
    chosen = Levels(points, hierarchy).choose(hierarchy.partition(25))
    assert (chosen.max() == 0) == is_one


@pytest.mark.parametrize(('num_labelled', 'is_one'), [(0, True), (2, True), (3, False)])
def test_faint_clusters_stay_beside_many_labelled_classes(num_labelled, is_one):
    points, poses = cloud_of_poses(2, 20, 0.45), np.arange(25).repeat(20)
    is_example = (poses < num_labelled) & (np.arange(len(poses)) % 2 == 0)
    known = (points[is_example], poses[is_example]) if num_labelled else None
    assert (sort_images(points[~is_example][:-1], known).clusters.max() == 0) == is_one


def test_a_large_folder_keeps_its_faint_clusters():
    assert len(sort_images(cloud_of_poses(2, 24)).names) > 20


@pytest.mark.parametrize(('meant', 'counts'), [(5, {5}), (50, range(1, 26))])
def test_only_large_clusters_overrule_one_category(meant, counts, monkeypatch):
    points = cloud_of_poses(6)
    be_sure_of(meant, monkeypatch)
    chosen = Levels(points, Hierarchy(points, None)).choose(np.zeros(len(points), int))
    assert chosen.max() + 1 in counts
