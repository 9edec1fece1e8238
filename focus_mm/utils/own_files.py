"""Write a file without destroying one that is not ours to replace."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from .files import atomic_path

_LEDGER = '.focus-mm-files'
"""In a folder: the digest of each file that we wrote there, one a line."""


@contextmanager
def keeping_earlier(path: Path) -> Iterator[Path]:
    """Like ``atomic_path``, but a different file that is there gets a dated name."""
    with atomic_path(path) as draft:
        yield draft
        _set_aside(path, unless={_digest(draft)})


@contextmanager
def replacing_own(path: Path) -> Iterator[Path]:
    """Like ``atomic_path``, but a file that we did not write, or that was edited, is kept."""
    ledger = path.with_name(_LEDGER)
    with atomic_path(path) as draft:
        yield draft
        known = set(ledger.read_bytes().split()) if ledger.exists() else set()
        _set_aside(path, unless=known | {digest := _digest(draft)})
        if digest not in known:
            with ledger.open('ab') as lines:
                lines.write(digest + b'\n')


def _set_aside(path: Path, unless: set[bytes]) -> None:
    if path.is_file() and _digest(path) not in unless:
        path.rename(path.with_stem(f'{path.stem}_{datetime.now():%Y%m%d_%H%M%S_%f}'))


def _digest(path: Path) -> bytes:
    with path.open('rb') as file:
        return hashlib.file_digest(file, 'sha256').hexdigest().encode()
