"""Embed image files with several encoders, decoding each file once and reusing the cache."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from focus_mm.cache.file_cache import state_of
from focus_mm.cache.vector_store import VectorStore, keys_of
from focus_mm.datasets.images import Levels, UnreadableImageError, read_image, reader_version

from .batches import Batch
from .encoders import Encoder
from .sharing import compute_together

SECONDS_BETWEEN_SAVES = 30
MOST_UNSAVED = 20_000


class Embedded(NamedTuple):
    """What became of N files.

    Attributes:
        vectors: (N, D) the encoders' unit vectors side by side; zeros for an unreadable file.
        unreadable: The reason, by row.
        num_fresh: How many files were embedded now, and not found in the cache.
    """

    vectors: np.ndarray
    unreadable: dict[int, str]
    num_fresh: int


def embed_files(
    files: Sequence[Path],
    encoders: Sequence[Encoder],
    levels: Levels | None,
    to_follow: int = 0,
    batch_size: int | None = None,
) -> Embedded:
    """Embed distinct files. An interrupted call leaves its work in the cache.

    Args:
        files: Any that cannot be read is reported, and the others go on.
        encoders: Each fills its own columns.
        levels: The scale of the deep images among the files.
        to_follow: How many more files the caller will embed, if these are not cached.
        batch_size: By default it suits the encoders.
    """
    keys = keys_of(_identity(file, levels) for file in files)
    blocks = blocks_of([encoder.width for encoder in encoders])
    vectors = np.zeros((len(files), blocks[-1].stop), np.float32)
    is_missing = np.zeros((len(files), len(encoders)), bool)
    for column, (encoder, block) in enumerate(zip(encoders, blocks, strict=True)):
        missing = _fill_from_cache(vectors[:, block], keys, encoder)
        # A file that cannot be read is never cached, and must not start a network by itself.
        if any(_is_readable(files[row]) for row in np.flatnonzero(missing).tolist()):
            before = encoder.fingerprint
            encoder.expect(int(missing.sum() + missing.mean() * to_follow))
            if encoder.fingerprint != before:
                missing = _fill_from_cache(vectors[:, block], keys, encoder)
        is_missing[:, column] = missing

    unreadable: dict[int, str] = {}
    total = int(is_missing.any(axis=1).sum())
    with tqdm(desc='Embedding', total=total, unit='image', disable=None, delay=1) as bar:
        for needs in np.unique(is_missing[is_missing.any(axis=1)], axis=0):
            rows = np.flatnonzero((is_missing == needs).all(axis=1))
            chosen = [encoders[column] for column in np.flatnonzero(needs).tolist()]
            columns = np.flatnonzero(needs.repeat([encoder.width for encoder in encoders]))
            own = [files[row] for row in rows.tolist()]
            batches = compute_together(own, chosen, levels, batch_size)
            for batch in _cached_on_the_way(batches, keys[rows], chosen):
                vectors[np.ix_(rows[batch.rows], columns)] = batch.vectors
                unreadable |= {int(rows[row]): why for row, why in batch.unreadable.items()}
                bar.update(len(batch.rows) + len(batch.unreadable))
    return Embedded(vectors, unreadable, total - len(unreadable))


def blocks_of(widths: Sequence[int]) -> list[slice]:
    """Return the columns of vectors of these widths that stand side by side."""
    ends = np.cumsum(widths).tolist()
    return [slice(end - width, end) for end, width in zip(ends, widths, strict=True)]


def _cached_on_the_way(
    batches: Iterator[Batch], keys: np.ndarray, encoders: Sequence[Encoder]
) -> Iterator[Batch]:
    unsaved: list[Batch] = []

    def save() -> None:
        if rows := [row for batch in unsaved for row in batch.rows]:
            vectors = np.concatenate([batch.vectors for batch in unsaved])
            blocks = blocks_of([encoder.width for encoder in encoders])
            for encoder, block in zip(encoders, blocks, strict=True):
                VectorStore(encoder.fingerprint).write(keys[rows], vectors[:, block])
        unsaved.clear()

    due = time.monotonic() + SECONDS_BETWEEN_SAVES
    try:
        for batch in batches:
            unsaved.append(batch)
            if time.monotonic() > due or len(unsaved) * len(batch.rows) > MOST_UNSAVED:
                save()
                due = time.monotonic() + SECONDS_BETWEEN_SAVES
            yield batch
    finally:
        save()


def _fill_from_cache(vectors: np.ndarray, keys: np.ndarray, encoder: Encoder) -> np.ndarray:
    """Fill the rows that the cache has, and tell which are missing."""
    is_missing = np.ones(len(keys), bool)
    for rows, stored in VectorStore(encoder.fingerprint).read(keys):
        vectors[rows], is_missing[rows] = stored, False
    return is_missing


def _identity(file: Path, levels: Levels | None) -> tuple[object, ...]:
    state = None
    with suppress(OSError):
        state = state_of(file)
        # Resolving every path would take half a minute for a million files.
        file = file.resolve() if file.is_symlink() else file.absolute()
    return str(file), state, levels, reader_version()


def _is_readable(file: Path) -> bool:
    with suppress(UnreadableImageError):
        return bool(read_image(file, 32))
    return False
