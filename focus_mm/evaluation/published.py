"""Score as the code behind the published tables does: that of DG2CD-Net and HiDISC."""

from collections.abc import Sequence

import numpy as np

from focus_mm.clustering.published import kmeans
from focus_mm.errors import InputError

from .domain_metric import Outputs
from .scores import Scores, score_clusters

PUBLISHED = 'published'
"""The protocol that averages the starts of k-means, of which the published code runs one."""
ORACLE = 'published_oracle'
"""The protocol that deals the starts out among a run's checkpoints, and keeps the best."""
NUM_STARTS = 10


def score_starts(outputs: Outputs, num_known: int, seeds: Sequence[int]) -> list[Scores]:
    """Run k-means from each seed, with every view of an image as a point of its own."""
    if 'further_views' not in outputs:
        raise InputError(
            'The published protocol clusters two random crops of each image. Set '
            'test_dataloader.dataset.test_views=2 and its pipeline to focus_mm.RandomCropViews.'
        )
    views = np.concatenate([outputs['embedding'][:, None], outputs['further_views']], axis=1)
    points, labels = np.concatenate(views), outputs['label'].repeat(views.shape[1])
    count = len(np.unique(labels))
    return [
        score_clusters(labels, kmeans(points, count, seed), labels < num_known) for seed in seeds
    ]
