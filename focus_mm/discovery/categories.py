"""Give the groups of a sorting their lasting ids, and novel ones their names and suggestions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from focus_mm.clustering.geometry import group_means, members_of
from focus_mm.datasets.class_names import name_key

from .discovery import Discovery
from .records import Category
from .suggestions import suggest

NUM_TYPICAL = 5
# A group takes over the id of a category if they share more than this part of their images.
LEAST_OVERLAP = 1 / 3


def novel_name(label: int, has_classes: bool, taken: Iterable[str]) -> str:
    """Name a novel cluster so that no class, however it is spelt, can be mistaken for it."""
    name, keys = f'{"novel" if has_classes else "cluster"}_{label}', set(map(name_key, taken))
    while name_key(name) in keys:
        name += '_unnamed'
    return name


def identify(
    groups: np.ndarray,
    described: Sequence[Category | None],
    before: np.ndarray,
    earlier: Mapping[int, Category],
    next_id: int,
) -> list[int]:
    """Return an id for each group: that of the category which it continues, or a new one.

    Args:
        groups: (N,) using each of 0..G-1.
        described: For each group its category, or None if it has no name yet.
        before: (N,) each image's earlier id, or -1.
        earlier: The earlier categories.
        next_id: The first id that was never used.
    """
    ids = np.array(list(earlier), int)
    overlap = np.zeros((len(described), len(ids)))
    if (rows := np.flatnonzero(np.isin(before, ids))).size:
        order = np.argsort(ids)
        columns = order[np.searchsorted(ids[order], before[rows])]
        shared = sparse.coo_array((np.ones(len(rows)), (groups[rows], columns)), overlap.shape)
        shared = shared.toarray()
        either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
        overlap = shared / either.clip(min=1)
    names = np.array([each.name if each else '' for each in described], object)[:, None]
    is_same = names == np.array([each.name for each in earlier.values()], object)
    # A name that is known keeps its id whatever its images, and gives it to no other.
    is_free = np.array([not each.is_known for each in earlier.values()], bool)
    merit = np.where(is_same, 10 + overlap, overlap * (is_free & (overlap > LEAST_OVERLAP)))
    pairs = zip(*linear_sum_assignment(merit, maximize=True), strict=True)
    continued = {group: int(ids[column]) for group, column in pairs if merit[group, column] > 0}
    fresh = iter(range(next_id, next_id + len(described)))
    return [continued[each] if each in continued else next(fresh) for each in range(len(described))]


def typical_rows(discovery: Discovery, rows: np.ndarray) -> np.ndarray:
    """Return a few of the more confident half of ``rows``, the most confident first."""
    count = min(NUM_TYPICAL, (len(rows) + 1) // 2)
    if len(rows) > NUM_TYPICAL:
        # Sorting all of a large category would be most of the time of a move.
        confidence = discovery.confidence[rows]
        rows = rows[confidence >= np.partition(confidence, -count)[-count]]
    return rows[np.argsort(-discovery.confidence[rows], kind='stable')[:count]]


def rows_by_category(discovery: Discovery) -> dict[int, np.ndarray]:
    ids, dense = np.unique(discovery.labels, return_inverse=True)
    return dict(zip(ids.tolist(), members_of(dense), strict=True))


def means_for_words(discovery: Discovery) -> np.ndarray:
    """Return each category's mean, by ascending id, in the space of the image-text model."""
    dense = np.unique(discovery.labels, return_inverse=True)[1]
    return discovery.joint.for_words(group_means(discovery.embeddings, dense))


def with_suggestions(discovery: Discovery) -> Discovery:
    """Offer words for each novel category, from those that the discovery holds."""
    if not discovery.knowledge.words.names:
        return discovery
    knowledge = discovery.knowledge
    offers = suggest(means_for_words(discovery), knowledge.words, knowledge.rarity)
    categories = {
        label: category._replace(suggestion='' if category.is_known else offer)
        for (label, category), offer in zip(
            sorted(discovery.categories.items()), offers, strict=True
        )
    }
    return replace(discovery, categories=categories)
