"""Sort the images of a discovery in the light of all that is known, the user's answers first."""

from dataclasses import replace

import numpy as np

from focus_mm.clustering import Sorting, sort_images
from focus_mm.clustering.geometry import by_size, spread_rows
from focus_mm.errors import InputError

from .categories import identify, novel_name, rows_by_category, typical_rows, with_suggestions
from .discovery import Discovery
from .encoders import Named
from .records import JUNK, Category, Hold

HELD_PER_CLASS = 100


def sort(
    discovery: Discovery, num_clusters: int | None = None, afresh: bool = False, seed: int = 0
) -> Discovery:
    """Decide again for every image that is not held. Categories that go on keep their ids.

    Args:
        discovery: An image with the label -1 has no category yet.
        num_clusters: By default it follows from the clusters and the classes.
        afresh: This is the first sorting: cluster the images, and number the categories from 0.
        seed: Of the sample, if there are too many images to cluster them all.
    """
    by_name = {category.name: category for category in discovery.categories.values()}
    held = np.flatnonzero(discovery.holds)
    try:
        sorting = sort_images(
            discovery.embeddings,
            as_known(discovery.knowledge.examples, _held_examples(discovery)),
            likeness_to_names(discovery, discovery.embeddings),
            num_clusters,
            clusters=None if afresh else discovery.clusters,
            groundwork=None if afresh else discovery.groundwork,
            seed=seed,
        )
    except ValueError as error:
        raise InputError(str(error)) from error
    groups, names = _with_held(sorting, held, discovery)
    described = [
        None if name is None else by_name.get(name, Category(name, True)) for name in names
    ]
    earlier = {} if afresh else discovery.categories
    ids = identify(groups, described, discovery.labels, earlier, discovery.next_id)

    classes = discovery.knowledge.class_names
    taken = {*classes, *(each.name for each in described if each and each.is_known)}
    nearest = dict(zip(groups.tolist(), sorting.labels.tolist(), strict=True))
    categories = {}
    for group, (label, category) in enumerate(zip(ids, described, strict=True)):
        if not (category and category.is_known):
            name = (
                earlier[label].name if label in earlier else novel_name(label, bool(classes), taken)
            )
            likest = sorting.nearest[nearest[group]]
            category = Category(name, False, likest if likest in taken else None)
        categories[label] = category
    confidence = np.where(discovery.holds == Hold.ANCHOR, discovery.confidence, sorting.confidence)
    if not afresh:
        # An answer elsewhere does not tell whether a cluster that nobody named is a class.
        is_unnamed = np.array([name is None for name in names])[groups]
        is_as_before = is_unnamed & (np.array(ids)[groups] == discovery.labels)
        confidence[is_as_before] = np.minimum(confidence, discovery.confidence)[is_as_before]
    confidence[discovery.holds > Hold.ANCHOR] = 1
    return with_suggestions(
        replace(
            discovery,
            categories=dict(sorted(categories.items())),
            labels=np.array(ids)[groups],
            confidence=confidence,
            clusters=sorting.clusters,
            groundwork=sorting.groundwork,
            questions=[row for row in sorting.questions if discovery.holds[row] <= Hold.ANCHOR],
            search=sorting.search if afresh else discovery.search,
            next_id=max(discovery.next_id, max(ids) + 1),
        )
    )


def anchor_known(discovery: Discovery) -> Discovery:
    """Anchor the known categories in the folder, where they meet the user's answers as equals.

    Otherwise one answer, being of the folder's own domain, would outshine the labelled examples.
    """
    holds = discovery.holds.copy()
    for label, rows in rows_by_category(discovery).items():
        if discovery.categories[label].is_known:
            typical = typical_rows(discovery, rows)
            holds[typical] = np.maximum(holds[typical], Hold.ANCHOR)
    return replace(discovery, holds=holds)


def as_known(*sets: Named) -> tuple[np.ndarray, list[str]] | None:
    if not (filled := [each for each in sets if each.names]):
        return None
    names = [name for each in filled for name in each.names]
    return np.concatenate([each.vectors for each in filled]), names


def likeness_to_names(discovery: Discovery, embeddings: np.ndarray) -> dict[str, np.ndarray]:
    """Return the cosines between joined ``embeddings`` and each class that is known by name."""
    names, vectors = discovery.knowledge.classes
    if not names:
        return {}
    return dict(zip(names, vectors @ discovery.joint.for_words(embeddings).T, strict=True))


def _held_examples(discovery: Discovery) -> Named:
    names, chosen = list[str](), list[int]()
    for label, rows in rows_by_category(discovery).items():
        if label >= 0 and (name := discovery.categories[label].name) != JUNK:
            rows = rows[discovery.holds[rows] > Hold.FREE]
            chosen += rows[spread_rows(len(rows), HELD_PER_CLASS)].tolist()
            names += [name] * (len(chosen) - len(names))
    return Named(names, discovery.embeddings[chosen])


def _with_held(
    sorting: Sorting, held: np.ndarray, discovery: Discovery
) -> tuple[np.ndarray, list[str | None]]:
    """Put each held image into a group of its name. Return the groups, by size, and their names."""
    groups, names = sorting.labels.copy(), list(sorting.names)
    for label in np.unique(discovery.labels[held]).tolist():
        name, rows = discovery.categories[label].name, held[discovery.labels[held] == label]
        if name not in names:
            names.append(name)
        has_name = np.array([each == name for each in names])
        groups[rows[~has_name[groups[rows]]]] = names.index(name)
    renumbered = by_size(groups)
    return renumbered, [names[groups[row]] for row in np.unique(renumbered, return_index=True)[1]]
