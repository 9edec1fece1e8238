"""Take the user's answers into a discovery."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from focus_mm.clustering.geometry import spread_rows

from .categories import novel_name, typical_rows
from .discovery import Discovery
from .records import Category, Hold

# An image with this share of its cluster's usual confidence is no oddity, and may name it.
SHARE_OF_USUAL_CONFIDENCE = 0.85


def with_answers(discovery: Discovery, answers: Mapping[int, str], are_moves: bool) -> Discovery:
    """Hold images under these names. Sort again afterwards, to let the others follow.

    An answer about a typical image speaks for its whole category. One about an odd image does not,
    and then the category is anchored, so that it does not follow that image.

    Args:
        discovery: It is not changed.
        answers: A name for each of some rows. A new name makes a known category.
        are_moves: The user saw the other images and left them, so no answer speaks for them.
    """
    labels, holds = discovery.labels.copy(), discovery.holds.copy()
    categories, next_id = dict(discovery.categories), discovery.next_id
    ids = {category.name: label for label, category in reversed(categories.items())}
    rows_of: dict[str, list[int]] = {}
    for row, name in answers.items():
        rows_of.setdefault(name, []).append(row)
    is_answered = np.zeros(len(labels), bool)
    is_answered[list(answers)] = True
    for name, rows in rows_of.items():
        if name not in ids:
            source = int(np.bincount(discovery.labels[rows]).argmax())
            is_untouched = categories[source].name not in rows_of  # Not confirmed, nor renamed.
            if is_untouched and _renames(discovery, source, rows, is_answered, are_moves):
                ids[name] = source
            else:
                ids[name], next_id = next_id, next_id + 1
            categories[ids[name]] = Category(name, True)
        labels[rows], holds[rows] = ids[name], Hold.ANSWERED

    confidence, answered = discovery.confidence.copy(), np.flatnonzero(is_answered)
    confidence[answered], before, after = 1, discovery.labels[answered], labels[answered]
    for label in np.union1d(before, after).tolist():
        is_member = discovery.labels == label
        left = answered[(before == label) & (after != label)]
        stayed = np.flatnonzero(is_member & ~is_answered)
        is_renamed = categories[label] != discovery.categories.get(label)
        if not stayed.size and label not in after:
            del categories[label]
        elif is_renamed or (
            not are_moves and _speaks_for(discovery, np.flatnonzero(is_member), left)
        ):
            holds[stayed[holds[stayed] == Hold.ANCHOR]] = Hold.FREE
        elif not holds[stayed].any() and (left.size or not categories[label].is_known):
            holds[typical_rows(discovery, stayed)] = Hold.ANCHOR
    return replace(
        discovery,
        categories=dict(sorted(categories.items())),
        labels=labels,
        holds=holds,
        confidence=confidence,
        next_id=next_id,
    )


def with_new_cluster(discovery: Discovery, rows: np.ndarray, hold: Hold) -> Discovery:
    """Split images off as a novel cluster. What they leave is anchored, so that it stays apart."""
    label, classes = discovery.next_id, discovery.knowledge.class_names
    taken = [*classes, *(category.name for category in discovery.categories.values())]
    name = novel_name(label, bool(classes), taken)
    clusters = discovery.clusters.copy()
    clusters[rows] = clusters.max() + 1
    opened = replace(
        discovery,
        categories=discovery.categories | {label: Category(name, False)},
        clusters=clusters,
        next_id=label + 1,
    )
    split = with_answers(opened, dict.fromkeys(rows.tolist(), name), are_moves=True)
    if hold != Hold.ANSWERED:
        split.holds[rows], split.confidence[rows] = Hold.FREE, discovery.confidence[rows]
        split.holds[typical_rows(discovery, rows)] = hold
    for source in np.unique(discovery.labels[rows]).tolist():
        if not split.holds[stayed := np.flatnonzero(split.labels == source)].any():
            split.holds[typical_rows(discovery, stayed)] = Hold.ANCHOR
    return split


def _renames(
    discovery: Discovery, label: int, rows: list[int], is_answered: np.ndarray, are_moves: bool
) -> bool:
    """Tell whether a new name for ``rows`` is that of a whole category, which keeps its id."""
    members = np.flatnonzero(discovery.labels == label)
    named, others = np.intersect1d(members, rows), members[~is_answered[members]]
    if not others.size:
        return 2 * len(named) > len(members)
    is_open = not (
        discovery.categories[label].is_known or (discovery.holds[others] > Hold.ANCHOR).any()
    )
    return is_open and not are_moves and _speaks_for(discovery, members, named)


def _speaks_for(discovery: Discovery, members: np.ndarray, rows: np.ndarray) -> bool:
    """Tell whether any of ``rows`` is typical of its category, or was asked about for it."""
    if not rows.size:
        return False
    if not discovery.categories[int(discovery.labels[rows[0]])].is_known:
        asked = np.array(discovery.questions, int)
        is_first_asked = np.isin(asked[np.isin(asked, members)][:1], rows).any()
        unanswered = rows[discovery.holds[rows] <= Hold.ANCHOR]
        least = SHARE_OF_USUAL_CONFIDENCE * np.median(discovery.confidence[members])
        if is_first_asked or (discovery.confidence[unanswered] >= least).any():
            return True
    sample = discovery.embeddings[members[spread_rows(len(members), 200)]]
    mean = sample.mean(axis=0)
    return bool((discovery.embeddings[rows] @ mean).max() >= np.median(sample @ mean))
