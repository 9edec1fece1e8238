"""Offer the names that some images are likely to have."""

from typing import TypedDict

import numpy as np

from focus_mm.datasets.class_names import name_key
from focus_mm.discovery import Discovery
from focus_mm.discovery.records import JUNK

from .finding import likeness_to

NUM_OFFERS = 9
"""One for each number key."""
MOST_SUGGESTING_CLUSTERS = 3


class Offer(TypedDict):
    name: str
    cluster: int | None
    """None if no category has the name yet."""


def likely_names(discovery: Discovery, rows: np.ndarray, with_novel: bool) -> list[Offer]:
    """Rank the categories by likeness to the images, with that of most of them first.

    Args:
        discovery: The present state.
        rows: The images.
        with_novel: Offer unnamed clusters as they are, and not the words suggested for them.
    """
    scores, labels = likeness_to(discovery, rows), discovery.labels
    means = np.bincount(labels, scores) / np.bincount(labels).clip(min=1)
    # A wide category has a low mean, so its closest image counts as well.
    closest = np.full(len(means), -1, scores.dtype)
    np.maximum.at(closest, labels, scores)
    merit = means + closest
    merit[np.bincount(labels[rows]).argmax()] = np.inf
    ranked = sorted(discovery.categories.items(), key=lambda item: -merit[item[0]])
    known = {name_key(each.name): label for label, each in ranked[::-1] if each.is_known}

    offers: dict[str, Offer] = {}
    for place, (label, category) in enumerate(ranked):
        if category.is_known or with_novel:
            offers.setdefault(name_key(category.name), Offer(name=category.name, cluster=label))
        elif place < MOST_SUGGESTING_CLUSTERS:
            for word in filter(None, category.suggestion.split(', ')):
                offers.setdefault(
                    name_key(word), Offer(name=word, cluster=known.get(name_key(word)))
                )
    for name in discovery.knowledge.class_names:
        offers.setdefault(name_key(name), Offer(name=name, cluster=None))
    offers.pop(JUNK, None)
    return list(offers.values())[:NUM_OFFERS]
