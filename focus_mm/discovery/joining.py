"""Embed a folder with several encoders, and join their vectors by the shares that they earn."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from focus_mm.clustering.geometry import spread_rows
from focus_mm.clustering.shares import FEWEST_TO_JUDGE, block_weights, choose_shares
from focus_mm.datasets.images import measure_levels
from focus_mm.errors import InputError

from .delicacy import glance_at
from .embedding import Embedded, blocks_of, embed_files
from .encoders import Arithmetic, Encoder, open_encoder
from .records import Joint, Member

SAMPLE_SIZE = 1000
# What an encoder keeps if it adds nothing to the clusters, but the classes' names need it.
SHARE_FOR_NAMES = 0.1


def embed_jointly(
    files: Sequence[Path],
    num_to_sort: int,
    encoders: Sequence[Encoder],
    needs_texts: bool = False,
    batch_size: int | None = None,
) -> tuple[Joint, Embedded]:
    """Embed distinct files. An encoder that adds nothing on a sample is spared the rest.

    Args:
        files: First the images to sort, and then any labelled ones.
        num_to_sort: How many of the files are to be sorted.
        encoders: The first leads where there are too few images to judge by.
        needs_texts: Keep an image-text model in any case.
        batch_size: By default it suits the encoders.
    """
    levels = measure_levels(files)
    # The labelled images may be of another domain, so they judge only if the others are too few.
    judged = spread_rows(num_to_sort if num_to_sort >= FEWEST_TO_JUDGE else len(files), SAMPLE_SIZE)
    rest = np.setdiff1d(np.arange(len(files)), judged)
    judged_files = [files[row] for row in judged]
    glance = glance_at(judged_files, encoders, levels, len(rest), batch_size)
    sample = embed_files(judged_files, glance.suited, levels, len(rest), batch_size)
    is_read = sample.vectors.any(axis=1)
    if not is_read.any():
        raise InputError(f'No image could be read. {files[judged[0]]}: {sample.unreadable[0]}.')
    parts = [sample.vectors[:, block] for block in blocks_of([each.width for each in encoders])]
    shares = choose_shares([part[is_read] for part in parts]) if parts[1:] else np.ones(1)
    if needs_texts:
        speaker = next(place for place, encoder in enumerate(encoders) if encoder.texts)
        shares[speaker] = max(shares[speaker], SHARE_FOR_NAMES)
        shares /= shares.sum()
    factors = block_weights([part[is_read] for part in parts], shares)
    facts = zip(encoders, shares.tolist(), factors.tolist(), glance.are_delicate, strict=True)
    members = tuple(
        Member(
            each.name,
            each.weights,
            each.width * (share > 0),
            share,
            factor,
            bool(each.texts),
            is_delicate,
        )
        for each, share, factor, is_delicate in facts
    )
    joint, kept = Joint(members, levels), np.flatnonzero(shares).tolist()

    others = embed_files(
        [files[row] for row in rest], joint.in_use(encoders), levels, 0, batch_size
    )
    vectors = np.empty((len(files), others.vectors.shape[1]), np.float32)
    vectors[judged], vectors[rest] = np.hstack([parts[place] for place in kept]), others.vectors
    vectors *= joint.factors
    unreadable = {
        int(rows[row]): why
        for rows, embedded in ((judged, sample), (rest, others))
        for row, why in embedded.unreadable.items()
    }
    num_fresh = glance.num_fresh + sample.num_fresh + others.num_fresh
    return joint, Embedded(vectors, unreadable, num_fresh)


def embed_like(joint: Joint, files: Sequence[Path], arithmetic: Arithmetic) -> Embedded:
    """Embed further files in the space of an earlier run."""
    encoders = [reopen(member, arithmetic) for member in joint.used]
    return embed_as(replace(joint, levels=joint.levels or measure_levels(files)), files, encoders)


def embed_as(
    joint: Joint, files: Sequence[Path], encoders: Sequence[Encoder], batch_size: int | None = None
) -> Embedded:
    """Embed files as ``joint`` says, with the ``encoders`` of the members that it uses."""
    embedded = embed_files(files, encoders, joint.levels, 0, batch_size)
    return embedded._replace(vectors=joint.adapted(embedded.vectors * joint.factors))


def reopen(member: Member, arithmetic: Arithmetic) -> Encoder:
    encoder = open_encoder(member.name, arithmetic)
    if encoder.width != member.width or member.weights not in ('', encoder.weights):
        raise InputError(
            f'{member.name} has changed since it embedded this result. Restore it, or run '
            'discover again, which keeps your answers.'
        )
    return member.suited(encoder)
