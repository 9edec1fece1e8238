"""Tell from labelled source images alone whether training has narrowed the features."""

import numpy as np

from focus_mm.clustering.geometry import group_means, unit_rows

LEAST_KEPT = 0.15
"""The ``variety_kept`` below which novel classes are unlikely to be told apart."""


def variety_kept(frozen: np.ndarray, trained: np.ndarray, labels: np.ndarray) -> float:
    """Compare the share of the variance that lies within the classes, after and before training.

    A novel class differs from the known ones in what also varies inside them. Features that only
    tell the known classes apart have lost that.

    Args:
        frozen: (M, D) pretrained features of labelled images.
        trained: (M, E) their embeddings after training.
        labels: (M,) their classes.
    """
    before = _share_within(frozen, labels)
    return _share_within(trained, labels) / before if before else 1.0


def _share_within(features: np.ndarray, labels: np.ndarray) -> float:
    points, classes = unit_rows(features), np.unique(labels, return_inverse=True)[1]
    within = np.square(points - group_means(points, classes)[classes]).mean(axis=0).sum()
    return float(within / max(points.var(axis=0).sum(), 1e-12))
