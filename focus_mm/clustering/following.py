"""Extend what was decided for a sample to all the images."""

import numpy as np

from .geometry import membership
from .hierarchy import votes
from .layout import Layout
from .neighbours import strongest_columns
from .sample import Sample
from .space import Space

BLOCK_ROWS = 100_000


def follow(
    points: np.ndarray, sample: Sample, layout: Layout, labels: np.ndarray, confidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give each image the label and confidence of its scene, or else of its nearest scenes.

    Args:
        points: (N, D) the embeddings that the sample was taken from.
        sample: Its S scenes.
        layout: The sample's points, where neighbours are sought.
        labels: (S,).
        confidence: (S,).
    """
    all_labels, all_confidence = labels[sample.scene_of], confidence[sample.scene_of]
    rest = np.flatnonzero(sample.scene_of < 0)
    if rest.size:
        both, belonging = sample.space, membership(labels).T.tocsr()
        if layout.space:
            # The first map keeps nearly all of a point's length, so the two can be one product.
            both = Space(both.axes @ layout.space.origin, both.axes @ layout.space.axes)
        for rows in np.array_split(rest, 1 + len(rest) // BLOCK_ROWS):
            weights = votes(both(points[rows]), layout.points)
            all_labels[rows] = strongest_columns(weights @ belonging)
            # Only the neighbours that agree lend their confidence.
            voters = weights.indices.reshape(len(rows), -1)
            lent = confidence[voters] * (labels[voters] == all_labels[rows, None])
            all_confidence[rows] = np.vecdot(weights.data.reshape(voters.shape), lent)
    return all_labels, all_confidence
