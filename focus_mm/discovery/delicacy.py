"""Find the encoders to which a folder's images look so alike that 8 bits would blur them."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from focus_mm.clustering.geometry import spread_rows
from focus_mm.clustering.one_category import mean_distance
from focus_mm.datasets.images import Levels

from .embedding import blocks_of, embed_files
from .encoders import Encoder

NUM_GLANCED = 32
# Rounding adds a variance of about 0.0015 to a unit vector, which would be 3% of this.
LEAST_VARIANCE = 0.05


class Glance(NamedTuple):
    """What a few images have shown.

    Attributes:
        are_delicate: For each encoder, whether its vectors lie too close together for 8 bits.
        suited: The encoders, of which the delicate ones do not round.
        num_fresh: How many images were embedded now, and not found in the cache.
    """

    are_delicate: list[bool]
    suited: list[Encoder]
    num_fresh: int


def glance_at(
    files: Sequence[Path],
    encoders: Sequence[Encoder],
    levels: Levels | None,
    to_follow: int,
    batch_size: int | None,
) -> Glance:
    """Embed a few of the files, as ``embed_files`` would. The cache keeps that work."""
    few = [files[row] for row in spread_rows(len(files), NUM_GLANCED)]
    seen = embed_files(few, encoders, levels, to_follow + len(files) - len(few), batch_size)
    vectors = seen.vectors[seen.vectors.any(axis=1)]
    are_delicate, suited = [], []
    for encoder, block in zip(encoders, blocks_of([each.width for each in encoders]), strict=True):
        is_delicate = len(vectors) > 1 and mean_distance(vectors[:, block]) < LEAST_VARIANCE
        are_delicate.append(is_delicate)
        suited.append(encoder.unrounded if is_delicate else encoder)
        if suited[-1].fingerprint != encoder.fingerprint:
            print(
                f'To {encoder.name} these images are much alike, so it does without 8 bits.',
                file=sys.stderr,
            )
    return Glance(are_delicate, suited, seen.num_fresh)
