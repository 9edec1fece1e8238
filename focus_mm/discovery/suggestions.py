"""Choose the words that tell a cluster from the others."""

import numpy as np

from focus_mm.clustering.by_words import LOGIT_SCALE

from .encoders import Named

# What all clusters share, such as being a sketch, is discounted by this much.
SHARED_DISCOUNT = 0.5
RARITY_COST = 0.08
# In logits: how much better a word must fit its cluster than the others, and how far a further
# word may fall behind the best.
LEAST_CONTRAST, MOST_BEHIND = 2.5, 1.0
MOST_WORDS = 3


def word_scores(
    means: np.ndarray, vectors: np.ndarray, rarity: np.ndarray | float = 0.0
) -> np.ndarray:
    """Rate (W, D) words for the (K, D) means of clusters, giving (K, W)."""
    logits = LOGIT_SCALE * means @ vectors.T
    return logits - SHARED_DISCOUNT * logits.mean(axis=0) - RARITY_COST * rarity


def suggest(means: np.ndarray, words: Named, rarity: np.ndarray) -> list[str]:
    """Return a few words for each of the (K, D) ``means``, or an empty text where none fits."""
    logits = LOGIT_SCALE * means @ words.vectors.T
    scores = word_scores(means, words.vectors, rarity)
    if len(means) > 1:
        of_others = (logits.sum(axis=0) - logits) / (len(means) - 1)
        tells_apart = logits - of_others >= LEAST_CONTRAST
    else:
        tells_apart = np.ones_like(logits, bool)
    is_offered = tells_apart & (scores >= scores.max(axis=1, keepdims=True) - MOST_BEHIND)
    return [
        ', '.join([words.names[at] for at in np.argsort(-row) if offered[at]][:MOST_WORDS])
        for row, offered in zip(scores, is_offered, strict=True)
    ]
