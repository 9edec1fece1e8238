"""Work ahead in threads or processes, in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import batched

_WORKERS = min(16, os.cpu_count() or 1)
_ITEMS_A_MESSAGE = 16


def map_ahead[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int = max(8, 2 * _WORKERS)
) -> Iterator[Result]:
    """Map in order, and hold no more than ``ahead`` unclaimed results."""
    with ThreadPoolExecutor(_WORKERS) as pool:
        yield from pool.map(work, items, buffersize=ahead)


def map_ahead_in_processes[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """Do the same beyond Python's lock. The processes take about a second to start."""
    # Unlike Python's own, its processes neither inherit a GPU's driver nor run the user's script.
    from loky import ProcessPoolExecutor

    chunks = batched(items, _ITEMS_A_MESSAGE, strict=False)
    chunks_ahead = max(ahead // _ITEMS_A_MESSAGE, 2 * _WORKERS)
    with ProcessPoolExecutor(_WORKERS, env=dict(OMP_NUM_THREADS='1')) as pool:
        # Loky's own map takes no buffer size.
        for results in Executor.map(pool, partial(_each, work), chunks, buffersize=chunks_ahead):
            yield from results


def _each[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    return [work(item) for item in items]
