import numpy as np
import pytest

from focus_mm.clustering.geometry import unit_rows
from focus_mm.clustering.strangers import deviations, find_strangers

CENTRES = unit_rows(np.random.default_rng(1234).normal(size=(6, 64)))
CENTRES[4] = unit_rows(CENTRES[[0]] + 0.6 * CENTRES[[4]])


def images(classes, seed, style=0):
    noise = np.random.default_rng(seed).normal(0, 0.06, (len(classes), 64))
    return unit_rows(CENTRES[classes] + noise + style * CENTRES[5])


def strangers(classes, style=0):
    classes, categories = np.repeat(classes, 20), np.arange(4).repeat(30)
    joined = classes % 4
    remoteness = deviations(images(classes, 1, style), joined, images(categories, 0), categories)
    return sorted(set(classes[find_strangers(remoteness, joined, classes)].tolist()))


@pytest.mark.parametrize('classes', [[4], [1, 2, 4], [0, 4], [0], [0, 1, 2, 3]])
def test_a_look_alike_is_a_stranger_and_a_member_is_not(classes):
    assert strangers(classes) == [each for each in classes if each == 4]


def test_many_categories_in_another_style_are_no_strangers():
    assert strangers([0, 1, 2], style=1) == []
