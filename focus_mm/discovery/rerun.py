"""Carry the ids and the answers of an earlier result over to a new run on the same images."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from focus_mm.errors import InputError

from .answers import with_answers
from .categories import identify, novel_name
from .discovery import Discovery
from .records import Hold, Images
from .sorting import sort

Absent = Mapping[str, tuple[int, str]]
"""The answers about images that are missing for now: by path, the file's size and the name."""


def match_images(images: Images, earlier: Images) -> np.ndarray:
    """Return for each image its row among the earlier ones, or -1.

    In the same folder an image is known by its path, even if it was edited. If it or the folder
    was moved, it is known by its name and size.
    """

    def marks(each: Images) -> list[tuple[str, int]]:
        names = (name.rpartition('/')[2] for name in each.names)
        return list(zip(names, each.sizes.tolist(), strict=True))

    is_same_folder = images.folders[0] == earlier.folders[0]
    by_path = {path: row for row, path in enumerate(earlier.paths)}
    rows = np.array([by_path.get(path, -1) for path in images.paths])
    if not is_same_folder:
        rows[(earlier.sizes[rows] != images.sizes) & (earlier.sizes[rows] >= 0)] = -1
    now, before = marks(images), marks(earlier)
    unmatched = np.setdiff1d(np.arange(len(before)), rows).tolist()
    counts = Counter(before[row] for row in unmatched)
    counts.update(now[row] for row in np.flatnonzero(rows < 0))
    by_mark = {before[row]: row for row in unmatched}
    for row in np.flatnonzero(rows < 0).tolist():
        if counts[now[row]] == 2:
            rows[row] = by_mark.get(now[row], -1)
    return rows


def check_same_images(images: Images, earlier: Discovery, where: object) -> None:
    """Refuse to bury the user's answers under a run on another folder."""
    answered = np.flatnonzero(earlier.holds == Hold.ANSWERED)
    if images.folders[0] == earlier.root or not answered.size:
        return
    rows = match_images(images, earlier.images)
    if np.isin(answered, rows).mean() < 0.5 or 2 * (rows >= 0).sum() < min(len(rows), len(earlier)):
        raise InputError(
            f'{where} holds your answers about other images, those of {earlier.root}. Choose '
            'another folder for the results, or use focus-mm add.'
        )


def carry_over(new: Discovery, earlier: Discovery, absent: Absent) -> tuple[Discovery, Absent]:
    """Return the new run with the earlier ids and answers, and the answers that found no image."""
    rows = match_images(new.images, earlier.images)
    if (rows < 0).all() and not absent and not (earlier.holds == Hold.ANSWERED).any():
        # Another folder altogether has nothing to continue.
        return new, {}
    num_clusters = None if new.search else len(new.categories)
    before = np.where(rows < 0, -1, earlier.labels[rows])
    own_ids, groups = np.unique(new.labels, return_inverse=True)
    own = [new.categories[label] for label in own_ids.tolist()]
    described = [category if category.is_known else None for category in own]
    ids = identify(groups, described, before, earlier.categories, earlier.next_id)
    classes = new.knowledge.class_names
    taken = [*classes, *(each.name for each in earlier.categories.values() if each.is_known)]
    categories = {
        label: each
        if each.is_known
        else each._replace(name=novel_name(label, bool(classes), taken))
        for label, each in zip(ids, own, strict=True)
    }
    labels, holds = np.array(ids)[groups], new.holds.copy()
    is_answered = (rows >= 0) & (earlier.holds[rows] == Hold.ANSWERED)
    labels[is_answered], holds[is_answered] = before[is_answered], Hold.ANSWERED
    # A cluster that the user moved images into goes on, even if this run did not find it.
    categories = earlier.categories | categories
    carried = replace(
        new,
        categories={label: categories[label] for label in np.unique(labels).tolist()},
        labels=labels,
        holds=holds,
        next_id=max(earlier.next_id, max(ids) + 1),
    )

    missing = dict(absent)
    for row in np.setdiff1d(np.flatnonzero(earlier.holds == Hold.ANSWERED), rows).tolist():
        if (category := earlier.categories[int(earlier.labels[row])]).is_known:
            missing[earlier.paths[row]] = int(earlier.images.sizes[row]), category.name
    returned = {
        row: missing.pop(path)[1]
        for row, path in enumerate(new.paths)
        if path in missing and missing[path][0] in (new.images.sizes[row], -1)
    }
    if returned:
        carried = with_answers(carried, returned, are_moves=True)
    if not (carried.holds == Hold.ANSWERED).any():
        return carried, missing
    return sort(carried, num_clusters), missing
