"""Turn clusters and the evidence for known classes into a category for each image.

A category below C is that known class. From C on, it is a novel cluster.
"""

import numpy as np
from scipy.special import expit, logit

from .evidence import Evidence
from .geometry import group_means, members_of, membership, unit_rows
from .grouping import group

# In a cluster that is mostly known, an image needs these log odds to be called novel all the same.
DISSENT = -2.0
TINY = 1e-4


def combine(
    examples: Evidence, labelled: np.ndarray, shots: np.ndarray, words: Evidence, listed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Join two sources. The examples speak first, and the names for what they leave over.

    Args:
        examples: Its columns are the classes ``labelled``.
        labelled: Indices among all C classes.
        shots: (C,) how many examples each class has. The more, the less its name counts.
        words: Its columns are the classes ``listed``.
        listed: Indices among all C classes.

    Returns:
        (S, C) choices and (S,) log odds, as in ``Evidence``.
    """
    by_words = np.zeros((len(words.known), len(shots)), np.float32)
    by_words[:, listed] = expit(words.known)[:, None] * words.choices
    trust_in_names = (1 / (1 + shots / 3)).astype(np.float32)
    chances = np.zeros_like(by_words)
    chances[:, labelled] = expit(examples.known)[:, None] * examples.choices
    # A name that is sure of another class takes an image from a class with few examples.
    rivals = by_words.sum(axis=1, keepdims=True) - by_words
    chances *= 1 - trust_in_names * rivals
    chances += (1 - chances.sum(axis=1, keepdims=True)) * trust_in_names * by_words
    total = chances.sum(axis=1).clip(TINY, 1 - TINY)
    return chances / chances.sum(axis=1, keepdims=True).clip(min=1e-30), logit(total)


def decide(choices: np.ndarray, known: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Give each image its best class if it is known, and else its cluster."""
    is_mostly_known = group_means(expit(known)[:, None], clusters)[clusters, 0] > 0.5
    is_known = known > np.where(is_mostly_known, DISSENT, 0)
    return np.where(is_known, choices.argmax(axis=1), choices.shape[1] + clusters)


def meet_count(
    points: np.ndarray, labels: np.ndarray, classes: np.ndarray, is_fixed: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Dissolve the smallest categories, or split the widest, until there are ``count``.

    Args:
        points: (S, E) unit rows.
        labels: (S,) using each of 0..K-1.
        classes: (K,) each category's known class, or -1. Both halves of a split keep it.
        is_fixed: (S,) the images whose category must stay.
        count: It is not met if the fixed images need more, or if there are too few images.

    Returns:
        New ``labels`` and ``classes``.
    """
    labels = labels.copy()
    if (excess := len(classes) - count) > 0:
        stays = membership(labels) @ is_fixed > 0
        loose = np.flatnonzero(~stays)
        stays[loose[np.argsort(np.bincount(labels)[loose], kind='stable')[excess:]]] = True
        kept, homeless = np.flatnonzero(stays), ~stays[labels]
        means = unit_rows(group_means(points, labels))[kept]
        labels[homeless] = kept[(points[homeless] @ means.T).argmax(axis=1)]
        return np.searchsorted(kept, labels), classes[kept]
    while len(classes) < min(count, len(points)):
        sizes = np.bincount(labels)
        scatter = sizes * (1 - np.square(group_means(points, labels)).sum(axis=1))
        # A known class is whole by definition, so it is split only if no novel one can be.
        widest = np.lexsort([scatter, classes < 0, sizes > 1])[-1]
        rows = members_of(labels)[widest]
        labels[rows[group(points[rows], None, 2).labels == 1]] = len(classes)
        classes = np.append(classes, classes[widest])
    return labels, classes
