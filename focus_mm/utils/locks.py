"""Keep two runs from writing to one folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from focus_mm.errors import InputError

LOCK_FILE = '.focus-mm-lock'


@contextmanager
def sole_use(folder: Path, patience: float = 0) -> Iterator[None]:
    """Hold ``folder`` for this run, creating it if need be. A kill lets go of it too.

    Args:
        folder: The folder that the run writes to.
        patience: Seconds to wait for another run before refusing.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK_FILE)
    try:
        lock.acquire(patience)
    except Timeout:
        raise InputError(
            f'Another run is writing to {folder}. Wait for it to end, or choose another folder.'
        ) from None
    try:
        yield
    finally:
        lock.release()
