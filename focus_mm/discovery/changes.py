"""The quick changes: each turns a discovery into another, without sorting the images again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from focus_mm.clustering import discover
from focus_mm.errors import InputError

from .answers import with_answers, with_new_cluster
from .categories import typical_rows, with_suggestions
from .discovery import Discovery
from .edits import Edits, check_name, respellings, spelling
from .records import JUNK, Category, Hold


def corrected(now: Discovery, edits: Edits, are_moves: bool) -> Discovery:
    respelt, answered = respellings(now, edits), with_answers(now, edits.answers, are_moves)
    categories = {
        label: each._replace(name=respelt.get(each.name, each.name))
        for label, each in answered.categories.items()
    }
    return replace(answered, categories=categories)


def moved(now: Discovery, rows: Sequence[int], name: str | None, speaks_for_all: bool) -> Discovery:
    _check_rows(now, rows)
    if name is None:
        return with_suggestions(with_new_cluster(now, np.unique(rows), Hold.ANSWERED))
    spelt = spelling(now, [name])(name)
    # Junk has nothing in common, so one image of it says nothing of its neighbours.
    are_moves = not speaks_for_all or spelt == JUNK
    return with_answers(now, dict.fromkeys(rows, spelt), are_moves)


def confirmed(now: Discovery, rows: Sequence[int]) -> Discovery:
    _check_rows(now, rows)
    holds, confidence = now.holds.copy(), now.confidence.copy()
    for label in np.unique(now.labels[list(rows)]).tolist():
        # Users check the least sure images first, and those alone must not define a category.
        if not holds[members := _members(now, label)].any():
            holds[typical_rows(now, members)] = Hold.ANCHOR
    holds[list(rows)], confidence[list(rows)] = Hold.ANSWERED, 1
    return replace(now, holds=holds, confidence=confidence)


def renamed(now: Discovery, label: int, name: str) -> Discovery:
    rows, spelt = _members(now, label), spelling(now, [name])(name)
    if spelt == now.categories[label].name:
        # Another spelling of its own name is a correction of that name.
        spelt = spelt if spelt in (JUNK, *now.knowledge.class_names) else check_name(name)
    elif twins := [other for other, each in now.categories.items() if each.name == spelt]:
        return merged(now, [label], twins[0])
    held = _held_together(now, rows, spelt)
    return replace(held, categories=now.categories | {label: Category(spelt, True)})


def merged(now: Discovery, labels: Sequence[int], into: int) -> Discovery:
    if not (leaving := set(labels) - {into}):
        raise InputError('Choose another cluster to merge with.')
    parts = [_members(now, label) for label in (into, *leaving)]
    for rows in parts:
        now = _held_together(now, rows, now.categories[into].name)
    return replace(
        now,
        labels=np.where(np.isin(now.labels, list(leaving)), into, now.labels),
        categories={label: each for label, each in now.categories.items() if label not in leaving},
    )


def parted(now: Discovery, label: int) -> Discovery:
    rows = _members(now, label)
    halves = discover(now.embeddings[rows], min(2, len(rows))).labels
    if not halves.any():
        raise InputError('These images are all alike. Pick out those that should leave.')
    answered = np.bincount(halves, now.holds[rows] > Hold.ANCHOR)
    leaving = rows[halves == (answered[1] <= answered[0])]
    return with_suggestions(with_new_cluster(now, leaving, Hold.ANCHOR))


def _held_together(now: Discovery, rows: np.ndarray, name: str) -> Discovery:
    """Make ``name`` last for the category of ``rows``, without vouching for its doubtful images.

    Who names a cluster has not looked at each image in it. So the typical ones become answers, the
    surer half stays put, and sorting again may still take the strays out.
    """
    surer = rows[np.argsort(-now.confidence[rows], kind='stable')[: (len(rows) + 1) // 2]]
    earlier = now.categories[int(now.labels[rows[0]])].name
    # No image follows junk, and a class's own examples would draw its free images back.
    takes_all = name == JUNK or (name != earlier and earlier in now.knowledge.class_names)
    held = confirmed(now, (rows if takes_all else typical_rows(now, rows)).tolist())
    held.holds[surer] = np.maximum(held.holds[surer], Hold.ANCHOR)
    settled = set(surer.tolist())
    return replace(held, questions=[row for row in now.questions if row not in settled])


def _members(now: Discovery, label: int) -> np.ndarray:
    if label not in now.categories:
        raise InputError(f'There is no cluster {label} any more.')
    return np.flatnonzero(now.labels == label)


def _check_rows(now: Discovery, rows: Sequence[int]) -> None:
    if not len(rows) or not 0 <= min(rows) <= max(rows) < len(now):
        raise InputError('Choose some images of this result.')
