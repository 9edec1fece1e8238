"""Fit a linear layer over the frozen encoders, so that an image and its altered copies agree."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from focus_mm.clustering.space import damping

from ..embedding import embed_files
from ..encoders import Encoder
from ..records import Joint
from .alterations import ALTERATIONS, AlteredEncoder

MOST_IMAGES = 2000


def adapt(
    joint: Joint,
    encoders: Sequence[Encoder],
    files: Sequence[Path],
    vectors: np.ndarray,
    batch_size: int | None = None,
) -> Joint:
    """Return ``joint`` with an adapter that is fitted to these images. No label is read.

    The adapter is the closed-form answer to a contrastive task in which each image is a class of
    its own: it shrinks the directions in which the copies of one image differ.

    Args:
        joint: Without an adapter.
        encoders: One for each of its members.
        files: N images.
        vectors: (N, D) their joined embeddings; zeros for an unreadable one.
        batch_size: By default it suits the encoders.
    """
    used = [each for each, member in zip(encoders, joint.members, strict=True) if member.width]
    rows = _sample(vectors)
    scatter, count = np.zeros((vectors.shape[1],) * 2), 0
    for alteration in ALTERATIONS:
        altered = [AlteredEncoder(encoder, alteration) for encoder in used]
        copies = embed_files([files[row] for row in rows], altered, joint.levels, 0, batch_size)
        is_read = copies.vectors.any(axis=1)
        scatter += nuisance(vectors[rows][is_read], copies.vectors[is_read] * joint.factors)
        count += int(is_read.sum())
    return replace(joint, adapter=damping(scatter, count))


def nuisance(originals: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Return the (D, D) scatter of what (N, D) copies add to their originals, with a trace of 1.

    A copy that the encoder hardly recognises drifts towards the mean. That part of its shift lies
    along the very directions that tell categories apart, so it is left out.
    """
    originals, copies = (each - each.mean(axis=0) for each in (originals, copies))
    kept = np.vdot(copies, originals) / max(np.vdot(originals, originals), 1e-12)
    added = copies - kept * originals
    return added.T @ added / max(np.vdot(added, added), 1e-12)


def _sample(vectors: np.ndarray) -> list[int]:
    """Choose readable images by their content, since a path may tell of the class."""
    readable = np.flatnonzero(vectors.any(axis=1)).tolist()
    return sorted(readable, key=lambda row: zlib.crc32(np.signbit(vectors[row]).data))[:MOST_IMAGES]
