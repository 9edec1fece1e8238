"""Work ahead in threads, in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

_THREADS = min(16, os.cpu_count() or 1)


def map_ahead[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int = max(8, 2 * _THREADS)
) -> Iterator[Result]:
    """Map in order, and hold no more than ``ahead`` unclaimed results."""
    with ThreadPoolExecutor(_THREADS) as pool:
        yield from pool.map(work, items, buffersize=ahead)
