import numpy as np

from focus_mm.clustering.borders import redraw_borders
from focus_mm.clustering.geometry import unit_rows
from focus_mm.clustering.layout import Layout


def look_alikes():
    """Two classes that one faint direction tells apart, while eight strong ones vary in both."""
    random, classes = np.random.default_rng(0), np.arange(2).repeat(150)
    points = random.normal(0, 0.01, (300, 64))
    points[:, :8] = random.normal(0, 0.15, (300, 8))
    points[:, 8] += 0.15 * classes
    points[:, 9] += 1
    return unit_rows(points.astype(np.float32)), classes


def test_a_faint_direction_puts_misplaced_points_right():
    points, classes = look_alikes()
    labels = np.where(np.arange(300) % 5, classes, 1 - classes)
    assert (redraw_borders(labels, points, Layout(points)) == classes).mean() > 0.98


def test_no_cluster_vanishes_and_a_tiny_one_keeps_its_members():
    points, classes = look_alikes()
    labels = classes.copy()
    labels[:2], labels[2:7] = 2, 3
    redrawn = redraw_borders(labels, points, Layout(points))
    assert set(redrawn) == {0, 1, 2, 3}
    assert (redrawn[:2] == 2).all()
