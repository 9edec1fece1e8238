"""Gather what the labelled examples and the class names say about each image."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from .by_examples import weigh_examples
from .by_words import weigh_words
from .evidence import Evidence, log_odds
from .geometry import group_means
from .grouping import Grouping
from .sample import Sample

# The say of a class's name, beside that of its examples.
SHARE_OF_NAMES = 0.3


def weigh(
    sample: Sample, grouping: Grouping, words: Mapping[str, ArrayLike]
) -> tuple[np.ndarray, Evidence | None]:
    """Return the sorted names of all known classes, and what speaks for each."""
    by_examples = by_words = None
    labelled, listed = np.array([], str), np.array(sorted(words), str)
    if sample.known is not None:
        labelled = sample.known.names
        by_examples = weigh_examples(
            sample.points, grouping.labels, sample.known, grouping.layout.neighbours
        )
    if words:
        rows = np.flatnonzero(sample.scene_of >= 0)
        cosines = np.stack([np.asarray(words[name], np.float32)[rows] for name in listed], axis=1)
        cosines = group_means(cosines, sample.scene_of[rows])
        by_words = weigh_words(grouping.layout.points, grouping.labels, cosines)
    if not (by_examples and by_words and sample.known):
        return (listed if words else labelled), by_examples or by_words
    names = np.union1d(labelled, listed)
    shots = np.bincount(
        np.searchsorted(names, labelled)[sample.known.classes], minlength=len(names)
    )
    return names, _combine(by_examples, shots, by_words, np.isin(names, listed))


def _combine(
    examples: Evidence, shots: np.ndarray, words: Evidence, is_listed: np.ndarray
) -> Evidence:
    """Join two sources. Of the C classes, one has those with ``shots`` and one those listed.

    Where both know a class they are averaged. If either could claim an image alone, the novel
    look-alikes of both would be named.
    """
    is_labelled = shots > 0
    chances, by_words = np.zeros((2, len(words.known), len(is_listed)), np.float32)
    chances[:, is_labelled] = expit(examples.known)[:, None] * examples.choices
    by_words[:, is_listed] = expit(words.known)[:, None] * words.choices
    mean = (1 - SHARE_OF_NAMES) * log_odds(chances) + SHARE_OF_NAMES * log_odds(by_words)
    chances = np.where(is_labelled & is_listed, expit(mean), chances)
    # A name without examples takes what they leave over, and more if they are few.
    by_words *= ~is_labelled
    chances *= 1 - by_words.sum(axis=1, keepdims=True) / (1 + shots / 3)
    chances += (1 - chances.sum(axis=1, keepdims=True)).clip(min=0) * by_words
    total = chances.sum(axis=1)
    choices = chances / total[:, None].clip(min=1e-30)
    return Evidence(choices, log_odds(total), dict(own_choice=choices.max(axis=1)))
