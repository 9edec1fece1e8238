"""Compare a classifier's concepts, its rows, with the class hierarchy (CFSG, Eq. 20-21)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics.pairwise import cosine_similarity

from focus_mm.errors import InputError


class ConceptComparison(NamedTuple):
    shared_levels: np.ndarray
    """(K, K), on how many levels two classes agree."""
    cosines: dict[str, np.ndarray]
    """(K, K) for each set of concepts."""
    spearman: dict[str, float]
    """Between the two, over the pairs of different classes."""


def compare_concepts(concepts: Mapping[str, np.ndarray], lineage: np.ndarray) -> ConceptComparison:
    """Compare sets of (K, C) concepts with (G, K), the class of each at every level."""
    shared_levels = (lineage[:, :, None] == lineage[:, None]).sum(0)
    # The diagonal would agree for any classifier.
    pairs = np.triu_indices(lineage.shape[1], k=1)
    if len(np.unique(shared_levels[pairs])) < 2:
        raise InputError(
            'These classes are all equally related, so there is no order to compare with. '
            'Include close relatives and distant ones.'
        )
    cosines = {name: cosine_similarity(rows) for name, rows in concepts.items()}
    spearman = {
        name: float(spearmanr(own[pairs], shared_levels[pairs]).statistic)
        for name, own in cosines.items()
    }
    return ConceptComparison(shared_levels, cosines, spearman)
