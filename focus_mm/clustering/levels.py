"""Weigh all the levels at which a small folder could be sorted, from one category to pairs.

With a few images of each class, families are the best separated groups, and a rating of the
separation alone would choose them and be sure of it.
"""

from itertools import compress

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import logit, softmax

from . import odds
from .confidence import group_signs
from .geometry import group_means, unit_rows
from .graph import count_returns
from .hierarchy import Hierarchy
from .one_category import is_one_varied_category

# Fewer images than the first have too few neighbours, and more than the second show their classes.
FEWEST_POINTS, MOST_POINTS = 12, 500
COUNT_RATIO, MOST_CLUSTERS_PER_POINT = 1.18, 0.8
LEAST_CHANCE = 0.005
# The share of the images by which another level must be expected to beat the rating's choice.
# One category is the hardest level to recognise, and the rating has a test of its own for it.
MARGIN, MARGIN_OF_ONE = 0.08, 0.25
# Fewer images of one category fall into pairs and poses, just as the images of many do.
FEWEST_TO_DOUBT_ONE = 50
# Clusters of this mean size are more than poses, and may overrule a rating of one category.
FEWEST_BEYOND_A_POSE = 8
# A large class falls into tight poses, which pass for small classes but lie less far apart than the
# classes do. So from this many images on, a finer level must keep a share of the apartness, which
# rises with this power of how many times finer it is.
FEWEST_TO_SHOW_POSES, KEPT_APARTNESS, FINER_POWER = 100, 0.8, 0.1
LEAST_DISTANCE = 1e-3


class Levels:
    """Partitions of (S, E) unit ``points`` into ever more clusters, and how likely each is meant.

    Attributes:
        partitions: L labellings, each (S,).
        signs: Each (L,), what speaks for them.
    """

    def __init__(self, points: np.ndarray, hierarchy: Hierarchy) -> None:
        size = len(points)
        steps = int(np.log(size) / np.log(COUNT_RATIO))
        counts = np.unique(np.geomspace(1, MOST_CLUSTERS_PER_POINT * size, steps).round())
        self.partitions = [np.zeros(size, int), *map(hierarchy.partition, counts[1:].astype(int))]
        self._hierarchy, self._distances = hierarchy, _distances(points)
        self._pairing = _pairing(unit_rows(points - points.mean(axis=0)))
        self._is_one_varied_category = is_one_varied_category(points, self.partitions[1:])
        # It fades out towards the largest folders, so that one more image makes no jump.
        self._say = min(1, 2 * (1 - size / MOST_POINTS))

        ratings = np.array([hierarchy.rate(labels) for labels in self.partitions[1:]])
        shortfall = np.append(0, np.log(ratings / ratings.max())).clip(min=-1.5)
        fineness, is_one = np.log(counts), counts == 1
        pockets = np.log(count_returns(hierarchy.scales[0].layout.neighbours[:, :3], 8))
        self.signs = dict(
            apartness=np.array([self._apartness(labels).mean() for labels in self.partitions]),
            shortfall=shortfall,
            first_shortfall=shortfall.clip(min=-0.4),
            shortfall_by_pairing=shortfall * self._pairing,
            shortfall_by_amount=shortfall * np.log(size),
            fineness=fineness,
            fineness_squared=fineness**2,
            fineness_by_pairing=fineness * self._pairing,
            fineness_by_amount=fineness * np.log(size),
            fineness_by_pockets=fineness * pockets,
            one=is_one,
            one_by_pockets=is_one * pockets,
        )

    def choose(self, favourite: np.ndarray, expects_many: bool = False) -> np.ndarray:
        """Return the partition that should get most images right: ``favourite``, if in doubt."""
        if not favourite.any() and len(favourite) < FEWEST_TO_DOUBT_ONE:
            return favourite
        if self._is_one_varied_category and not expects_many:
            return self.partitions[0] if favourite.any() else favourite
        rivals = [favourite, *self._without_poses(favourite)]
        expected = self._say * np.array([self._agreement(labels).mean() for labels in rivals])
        expected[0] += MARGIN if favourite.any() else MARGIN_OF_ONE
        return rivals[expected.argmax()]

    def caution(self, labels: np.ndarray) -> float:
        """Return the log odds that each point's group loses, as another level may be meant."""
        signs = self.row_signs(labels)
        excess = odds.RIGHT_GROUP(signs) - odds.RIGHT_AT_ANY_LEVEL(signs)
        # One is blind to other levels and the other to a faint structure, so the lower counts.
        return self._say * max(float(excess.mean()), 0)

    def row_signs(self, labels: np.ndarray) -> dict[str, np.ndarray]:
        agreement = self._agreement(labels)
        signs = group_signs(self._hierarchy.scale_for(labels.max() + 1).layout, labels)
        return signs | dict(
            agreement=logit(agreement.clip(0.02, 0.98)),
            folder_agreement=np.full(len(labels), agreement.mean()),
            mean_size=np.full(len(labels), np.log(np.bincount(labels).mean())),
        )

    def _without_poses(self, favourite: np.ndarray) -> list[np.ndarray]:
        counts = np.array([each.max() + 1 for each in self.partitions])
        if not favourite.any():
            return list(compress(self.partitions, FEWEST_BEYOND_A_POSE * counts <= len(favourite)))
        if len(favourite) < FEWEST_TO_SHOW_POSES:
            return self.partitions
        finer = counts / (favourite.max() + 1)
        bars = KEPT_APARTNESS * finer**FINER_POWER * self._apartness(favourite).mean()
        return list(compress(self.partitions, (finer <= 1) | (self.signs['apartness'] >= bars)))

    def _agreement(self, labels: np.ndarray) -> np.ndarray:
        """Return each point's chance to be right, if one of the partitions is the truth."""
        chances = softmax(odds.MEANT_LEVEL(self.signs))
        likely = np.flatnonzero(chances > LEAST_CHANCE)
        return np.average(
            [_is_matched(labels, self.partitions[each]) for each in likely], 0, chances[likely]
        )

    def _apartness(self, labels: np.ndarray) -> np.ndarray:
        """Return the (S,) log ratios of each cluster's distance from others to that within it.

        It is measured among the plain points, which no neighbours have reshaped in their favour.
        """
        if not labels.any():
            return np.zeros(len(labels))
        own, sizes = (labels, np.arange(len(labels))), np.bincount(labels)[labels]
        to_clusters = group_means(self._distances, labels)
        inside = to_clusters[own] * sizes / (sizes - 1).clip(min=1)
        # A point that is alone is as wide as the way to its nearest neighbour.
        inside[sizes == 1] = np.partition(self._distances[sizes == 1], 1, axis=1)[:, 1]
        to_clusters[own] = np.inf
        means = group_means(np.stack([to_clusters.min(axis=0), inside], axis=1), labels)
        return np.log(means[:, 0] / means[:, 1])[labels]


def _distances(points: np.ndarray) -> np.ndarray:
    distances = (1 - points @ points.T).clip(min=LEAST_DISTANCE)
    np.fill_diagonal(distances, 0)
    return distances


def _pairing(centred: np.ndarray) -> float:
    """Rate how much nearer the first neighbour is than the third, as in classes of two or three."""
    nearest = np.sort(_distances(centred), axis=1)
    return float(np.log(np.log(nearest[:, 3] / nearest[:, 1]).mean().clip(0.02, 1)))


def _is_matched(labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Mark the points that the best one-to-one match of two partitions covers."""
    table = np.zeros((labels.max() + 1, others.max() + 1), int)
    np.add.at(table, (labels, others), 1)
    is_pair = np.zeros(table.shape, bool)
    is_pair[linear_sum_assignment(table, maximize=True)] = True
    return is_pair[labels, others]
