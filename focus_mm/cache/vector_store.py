"""Cache many small vectors in a few arrays."""

import hashlib
import os
import secrets
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from focus_mm.utils.files import atomic_path

from .file_cache import cache_root

MAX_BYTES = 4 * 2**30
# A read opens all of a fingerprint's files, so the small ones are joined once they are many.
SMALL_BYTES, MOST_SMALL_FILES = 8 * 2**20, 8
# An array's file is a zip archive, so damage to it fails a checksum.
_DAMAGE = OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile


def keys_of(things: Iterable[object]) -> np.ndarray:
    """Digest each of ``things`` by its ``repr``."""
    digests = [hashlib.blake2b(ascii(each).encode(), digest_size=16).digest() for each in things]
    return np.array(digests, 'S16')


@dataclass(frozen=True)
class VectorStore:
    """Vectors by key. Many runs may share it, and one that cannot write to it does without.

    Args:
        fingerprint: A digest of all that decides a vector and its shape, apart from its key.
    """

    fingerprint: str

    def __len__(self) -> int:
        return sum(len(keys) for _, keys in self._shards())

    def read(self, keys: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield some rows of ``keys`` with their vectors, until all that are stored have come."""
        order = np.argsort(keys)
        wanted, ordered = np.ones(len(keys), bool), keys[order]
        for file, stored in self._shards() if len(keys) else ():
            places = np.searchsorted(ordered, stored).clip(max=len(keys) - 1)
            hits = np.flatnonzero((ordered[places] == stored) & wanted[order[places]])
            if hits.size and (vectors := _load(file, 'vectors')) is not None:
                with suppress(OSError):
                    file.touch()
                wanted[order[places[hits]]] = False
                yield order[places[hits]], vectors[hits]

    def write(self, keys: np.ndarray, vectors: np.ndarray) -> None:
        """Add vectors, and delete the least recently used ones if the cache is full."""
        with suppress(OSError):
            # Private, since what it holds tells of the images.
            _folder().mkdir(0o700, parents=True, exist_ok=True)
            self._save(keys, vectors)
            self._join_small_files()
            spare = MAX_BYTES
            for file in sorted(_folder().iterdir(), key=os.path.getmtime, reverse=True):
                if (spare := spare - file.stat().st_size) < 0:
                    file.unlink()

    def _save(self, keys: np.ndarray, vectors: np.ndarray) -> None:
        with atomic_path(_folder() / f'{self.fingerprint}-{secrets.token_hex(8)}.npz') as draft:
            np.savez(draft, keys=keys, vectors=vectors)

    def _join_small_files(self) -> None:
        small = [file for file in self._files() if file.stat().st_size < SMALL_BYTES]
        if len(small) <= MOST_SMALL_FILES:
            return
        loaded = [(_load(file, 'keys'), _load(file, 'vectors')) for file in small]
        if whole := [pair for pair in loaded if all(each is not None for each in pair)]:
            keys, vectors = map(np.concatenate, zip(*whole, strict=True))
            keys, rows = np.unique(keys, return_index=True)
            self._save(keys, vectors[rows])
        for file in small:
            file.unlink(missing_ok=True)

    def _shards(self) -> Iterator[tuple[Path, np.ndarray]]:
        """Yield each file's keys. Another run may meanwhile join files into a new one."""
        seen: set[Path] = set()
        while unseen := sorted(set(self._files()) - seen):
            seen.update(unseen)
            for file in unseen:
                if (keys := _load(file, 'keys')) is not None:
                    yield file, keys

    def _files(self) -> Iterator[Path]:
        return _folder().glob(f'{self.fingerprint}-*.npz')


def _folder() -> Path:
    return cache_root() / 'vectors'


def _load(file: Path, name: str) -> np.ndarray | None:
    try:
        with file.open('rb') as stream, np.load(stream) as arrays:
            return arrays[name]
    except _DAMAGE:
        with suppress(OSError):
            file.unlink()
        return None
