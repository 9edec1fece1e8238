"""Share work among the processes of a job. With one process, it is simply done."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

from torch import distributed

from focus_mm.errors import InputError


def on_first_process[Item](work: Callable[[], Item]) -> Item:
    """Do ``work`` once, however long it takes. Every process gets its result, or its refusal."""
    if not distributed.is_initialized():
        return work()
    group = _patient_group(distributed.group.WORLD)
    outcome: list[Any] = [None, None]
    if distributed.get_rank() == 0:
        try:
            outcome[0] = work()
        except (InputError, OSError) as error:
            outcome[1] = error
    distributed.broadcast_object_list(outcome, group=group)
    if outcome[1]:
        raise outcome[1]
    return outcome[0]


def from_all_processes[Item](value: Item) -> list[Item]:
    """Wait for every process, however long that takes, and return each one's ``value``."""
    if not distributed.is_initialized():
        return [value]
    values = [value] * distributed.get_world_size()
    distributed.all_gather_object(values, value, _patient_group(distributed.group.WORLD))
    return values


def own_stretch[Item](items: Sequence[Item]) -> Sequence[Item]:
    """Return this process's part of ``items``. Joined by rank, the parts keep their order."""
    if not distributed.is_initialized():
        return items
    rank, count = distributed.get_rank(), distributed.get_world_size()
    return items[len(items) * rank // count : len(items) * (rank + 1) // count]


def share_in_folder[Item](items: Sequence[Item], folder: Path) -> Sequence[Item]:
    """Deal ``items`` out among the processes that see this same ``folder``.

    Machines with a disk each thus get all of them, and machines with a common disk a part.
    """
    if not distributed.is_initialized():
        return items
    with ExitStack() as stack:
        own = None
        with suppress(OSError):
            own = Path(stack.enter_context(tempfile.NamedTemporaryFile(dir=folder)).name).name
        seen = [name for name in from_all_processes(own) if name and (folder / name).exists()]
        from_all_processes(None)
    return items[seen.index(own) :: len(seen)] if own in seen else items


@cache
def _patient_group(_world: object) -> Any:
    """A job's own group gives up after 10 minutes on GPUs, and then ends the job."""
    return distributed.new_group(backend='gloo', timeout=timedelta(days=30))
