"""Match whole clusters with known classes, by the likeness that is peculiar to each class."""

import numpy as np

from .geometry import group_means
from .inputs import Examples
from .space import Space, damping

# A match must stand this many standard deviations above the pairs that do not match...
MISMATCH_DEVIATIONS = 3
# ...and above the cosine of random directions, which guards a table too small to have a spread.
CHANCE_DEVIATIONS = 1.5
MEDIAN_TO_STANDARD_DEVIATION = 1.4826
LEAST_STRENGTH = 0.01


class Matches:
    """How K clusters of (N, D) unit ``points`` match C known classes, perhaps of another domain.

    A domain gap shrinks every cosine, so the bars are set by the table itself.

    Attributes:
        cosines: (K, C) between the means of clusters and classes.
        image_cosines: (N,) between each image and its nearest class.
        floor: The usual cosine of a pair that does not match.
        strength: (K,) how far a cluster's best cosine lies above the floor.
        class_best: (K,) the same for the best cluster of that cluster's class.
        bar: The strength that mismatches seldom reach.
        typical: The strength of the clear matches, or the bar if there are none.
    """

    def __init__(self, points: np.ndarray, clusters: np.ndarray, known: Examples) -> None:
        space = _shared_space(points, known.points)
        classes = space(group_means(known.points, known.classes))
        self.cosines = space(group_means(points, clusters)) @ classes.T
        self.image_cosines = (space(points) @ classes.T).max(axis=1)
        nearest = self.cosines.argmax(axis=1)
        mismatches = self.cosines[nearest[:, None] != np.arange(len(classes))]
        mismatches = mismatches if mismatches.size else np.zeros(1)
        self.floor = float(np.median(mismatches))
        excess = (self.cosines - self.floor).clip(min=LEAST_STRENGTH)
        self.strength, self.class_best = excess.max(axis=1), excess.max(axis=0)[nearest]
        noise = MEDIAN_TO_STANDARD_DEVIATION * np.median(np.abs(mismatches - self.floor))
        self.bar = max(MISMATCH_DEVIATIONS * noise, CHANCE_DEVIATIONS * points.shape[1] ** -0.5)
        is_clear = (self.strength > self.bar) & (self.strength == self.class_best)
        self.typical = np.median(self.strength[is_clear]) if is_clear.any() else self.bar


def _shared_space(target: np.ndarray, source: np.ndarray) -> Space:
    """Whiten both domains at once, with equal weight and without centring.

    That mutes what many images share, be it a domain's style or the look of all animals,
    so only a likeness peculiar to one class still gives a large cosine. Centring would make
    the answer depend on which other classes the target happens to hold.
    """
    moments = target.T @ target / len(target) + source.T @ source / len(source)
    axes = damping(moments, 2 * min(len(target), len(source)))
    return Space(np.zeros(len(axes), np.float32), axes)
