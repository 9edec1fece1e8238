"""Fit a linear layer over the frozen encoders, so that an image and its altered copies agree."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from focus_mm.clustering.geometry import unit_rows
from focus_mm.clustering.graph import count_pockets

from ..embedding import embed_files
from ..encoders import Encoder
from ..records import Joint
from .alterations import ALTERATIONS, AlteredEncoder

# With fewer images to sort, it is chance which alterations seem to help.
FEWEST_IMAGES, MOST_IMAGES = 200, 2000
RIDGE = 2.0


def adapt(
    joint: Joint,
    encoders: Sequence[Encoder],
    files: Sequence[Path],
    vectors: np.ndarray,
    num_to_sort: int,
    batch_size: int | None = None,
) -> Joint:
    """Return ``joint`` with an adapter that is fitted to these images. No label is read.

    The adapter shrinks the directions in which the copies of one image differ, as a discriminant
    analysis would if each image were a class.

    Args:
        joint: Without an adapter.
        encoders: One for each of its members.
        files: N images: first those to sort, and then any labelled ones.
        vectors: (N, D) their joined embeddings; zeros for an unreadable one.
        num_to_sort: How many of them are to be sorted.
        batch_size: By default it suits the encoders.
    """
    used = joint.in_use(encoders)
    rows = _sample(vectors[:num_to_sort], MOST_IMAGES)
    judged = vectors[rows]
    if len(rows) < FEWEST_IMAGES:
        return replace(joint, adapter=np.eye(vectors.shape[1], dtype=np.float32))
    labelled = _sample(vectors[num_to_sort:], MOST_IMAGES - len(rows))
    rows += [num_to_sort + row for row in labelled]
    scatters = []
    for alteration in ALTERATIONS:
        altered = [AlteredEncoder(encoder, alteration) for encoder in used]
        copies = embed_files([files[row] for row in rows], altered, joint.levels, 0, batch_size)
        is_read = copies.vectors.any(axis=1)
        scatters.append(nuisance(vectors[rows][is_read], copies.vectors[is_read] * joint.factors))
    return replace(joint, adapter=fit_adapter(scatters, len(rows), judged))


def fit_adapter(scatters: Sequence[np.ndarray], num_images: int, judged: np.ndarray) -> np.ndarray:
    """Shrink the nuisance of those alterations that make the groups among ``judged`` more distinct.

    Colour is a nuisance among cars and a category among apples, so each alteration has to prove
    itself. If none does, the adapter is the identity.

    Args:
        scatters: The (D, D) ``nuisance`` of each alteration.
        num_images: How many each rests on.
        judged: (N, D) joined embeddings of the images to sort.
    """
    identity = np.eye(judged.shape[1], dtype=np.float32)

    def shrinking(chosen: Sequence[np.ndarray]) -> np.ndarray:
        # Directions of about average variance are left alone, and more of them with few samples.
        ridge = RIDGE * (1 / len(identity) + 1 / (num_images * len(chosen)))
        return np.linalg.inv(identity + np.mean(chosen, axis=0) / ridge).astype(np.float32)

    frozen = count_pockets(judged)
    helpful = [
        each for each in scatters if count_pockets(unit_rows(judged @ shrinking([each]))) > frozen
    ]
    return _with_same_spread(shrinking(helpful), judged) if helpful else identity


def _with_same_spread(adapter: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Shrink the mean as much as the rest. Or the clusterer would take all for one category."""

    def mean_to_spread(rows: np.ndarray) -> float:
        return float(np.linalg.norm(rows.mean(axis=0)) / np.sqrt(rows.var(axis=0).sum()))

    adapted = points @ adapter
    axis = unit_rows(adapted.mean(axis=0, keepdims=True))
    factor = min(1, mean_to_spread(points) / mean_to_spread(adapted))
    return adapter - (1 - factor) * (adapter @ axis.T) @ axis


def describe_adapter(joint: Joint) -> str:
    """Tell the user whether training changed anything."""
    if joint.adapter is not None and (joint.adapter != np.eye(len(joint.adapter))).any():
        return 'Training adapted the encoders to these images.'
    return (
        f'Training left the encoders as they are: it needs {FEWEST_IMAGES} images to sort, and '
        'keeps only what makes their groups more distinct.'
    )


def nuisance(originals: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Return the (D, D) scatter of what (N, D) copies add to their originals, with a trace of 1.

    A copy that the encoder hardly recognises drifts towards the mean. That part of its shift lies
    along the very directions that tell categories apart, so it is left out.
    """
    originals, copies = (each - each.mean(axis=0) for each in (originals, copies))
    kept = np.vdot(copies, originals) / max(np.vdot(originals, originals), 1e-12)
    added = copies - kept * originals
    return added.T @ added / max(np.vdot(added, added), 1e-12)


def _sample(vectors: np.ndarray, count: int) -> list[int]:
    """Choose readable images by their content, since a path may tell of the class."""
    readable = np.flatnonzero(vectors.any(axis=1)).tolist()
    return sorted(readable, key=lambda row: zlib.crc32(np.signbit(vectors[row]).data))[:count]
