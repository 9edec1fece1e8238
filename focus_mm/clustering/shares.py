"""Join the embeddings of several encoders, giving each the share that it earns on these images."""

from collections.abc import Sequence

import numpy as np

from .graph import count_pockets

# Twice as many pockets earn about six times the share.
POCKET_POWER = 2.5
LEAST_SHARE = 0.1
FEWEST_TO_JUDGE = 60
# Until there are enough images to judge by, the encoder that was named first leads.
FIRST_LEAD = 2.0


def choose_shares(samples: Sequence[np.ndarray]) -> np.ndarray:
    """Share out 1 among encoders, by how many distinct groups each sees. No label is read.

    Args:
        samples: For each encoder, its (N, D) unit embeddings of the same images.

    Returns:
        One share for each encoder; 0 for one that would add nothing.
    """
    if len(samples[0]) < FEWEST_TO_JUDGE:
        merits = np.array([FIRST_LEAD] + [1.0] * (len(samples) - 1))
    else:
        merits = np.array([count_pockets(each) for each in samples]) ** POCKET_POWER
    merits[merits < min(LEAST_SHARE * merits.sum(), merits.max())] = 0
    return merits / merits.sum()


def block_weights(samples: Sequence[np.ndarray], shares: np.ndarray) -> np.ndarray:
    """Return the factor for each encoder's unit embeddings that gives it its share of the variance.

    The squares sum to 1, so that the joined embedding has unit length.
    """
    variances = np.array([each.var(axis=0).sum() for each in samples]).clip(min=1e-3)
    return np.sqrt(shares / variances / (shares / variances).sum())
