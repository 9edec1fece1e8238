"""Choose the scenes that stand for a folder's images, and map the examples beside them."""

from dataclasses import dataclass

import numpy as np

from .bursts import find_bursts, one_of_each
from .count import MIN_MEAN_CLUSTER_SIZE
from .geometry import distinct_rows, group_means, members_of, unit_rows
from .inputs import Examples
from .neighbours import nearest, nearest_others
from .space import Space, working_space

# The hierarchy takes quadratic time.
MAX_SAMPLE = 20_000
SAMPLED_FOR_EACH_CLASS = 10
# Tight groups are the categories themselves, if too few of them are left to form any.
FEWEST_SCENES = 12
# An image this near to another is that image, embedded in another batch or saved again.
SAME_IMAGE = 3e-4


@dataclass(frozen=True, eq=False)
class Sample:
    """The S scenes that stand for N images. Copies and bursts are one scene.

    Attributes:
        space: Maps an embedding to where ``points`` lie.
        points: (S, E) unit rows.
        known: The labelled images, in the same space.
        scene_of: (N,) each image's row of ``points``, or -1 if it was left out of the sample.
    """

    space: Space
    points: np.ndarray
    known: Examples | None
    scene_of: np.ndarray

    @property
    def are_bursts(self) -> bool:
        return bool((self.scene_of >= 0).sum() >= MIN_MEAN_CLUSTER_SIZE * len(self.points))


def take_sample(points: np.ndarray, known: Examples | None, fewest: int, seed: int) -> Sample:
    """Choose the scenes to cluster among (N, D) unit ``points``: at least ``fewest``, if it can."""
    space = working_space(points, known)
    rows = np.sort(np.random.default_rng(seed).permutation(len(points))[: max(MAX_SAMPLE, fewest)])
    if known is not None and len(rows) < len(points):
        # A known class may be too rare for a random sample to hold it.
        means = unit_rows(group_means(known.points, known.classes))
        rows = np.union1d(rows, nearest(means, points, SAMPLED_FOR_EACH_CLASS))
    known, taken = examples_in(space, known), points[rows] if len(rows) < len(points) else points
    distinct, copy_of = distinct_rows(taken)
    mapped = space(taken)[distinct]
    bursts = find_bursts(mapped, known)
    if bursts.max() + 1 < max(FEWEST_SCENES, 2 * fewest):
        bursts = np.arange(len(mapped))
    scene_of = np.full(len(points), -1)
    scene_of[rows] = bursts[np.searchsorted(distinct, copy_of)]
    return Sample(space, one_of_each(mapped, bursts), known, scene_of)


def examples_in(space: Space, known: Examples | None) -> Examples | None:
    """Map the examples, and drop copies, which would make a class look tighter than it is."""
    if known is None:
        return None
    known = known._replace(points=space(known.points))
    if len(known.points) < 2:
        return known
    rows = np.arange(len(known.points))
    twins = nearest_others(known.points, rows, 1)[:, 0]
    is_copy = np.vecdot(known.points, known.points[twins]) > 1 - SAME_IMAGE
    is_copy &= (twins < rows) & (known.classes[twins] == known.classes)
    return Examples(known.points[~is_copy], known.classes[~is_copy], known.names)


def find_twins(
    points: np.ndarray, examples: Examples, sample: Sample
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scenes that hold an example, and the class of each."""
    scenes = nearest(sample.space(examples.points), sample.points, 1)[:, 0]
    _, *shots = members_of(sample.scene_of + 1)
    is_twin = [
        (points[shots[scene]] @ point).max() > 1 - SAME_IMAGE
        for scene, point in zip(scenes, examples.points, strict=True)
    ]
    return scenes[is_twin], examples.classes[is_twin]
