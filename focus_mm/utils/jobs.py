"""Find the other processes that torchrun or Slurm started with the same command."""

import os
import subprocess
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

TIME_TO_MEET, TIME_TO_WORK = timedelta(minutes=3), timedelta(days=20)


class Job(NamedTuple):
    """The ``store`` of torch.distributed that ``size`` processes share, and our place among them.

    They form no process group, so a training in one of them does not wait for the others.
    """

    store: Any
    rank: int
    local_rank: int
    size: int


def meet(command: str) -> Job | None:
    """Return the job, unless this process is alone or the others run another ``command``."""
    if not (place := _place()):
        return None
    from torch import distributed

    url, local_rank = place
    with suppress(distributed.DistError):
        store, rank, size = next(distributed.rendezvous(url, timeout=TIME_TO_MEET))
        # torchrun's store outlives a command, and a script may run several.
        store = distributed.PrefixStore(f'focus_mm {store.add(f"calls of {rank}", 1)}', store)
        store.set(f'command of {rank}', command)
        commands = {store.get(f'command of {other}') for other in range(size)}
        job = Job(store, rank, local_rank, size)
        if len(commands) == 1:
            store.set_timeout(TIME_TO_WORK)
            return job
        part(job, 'met')
    return None


def part(job: Job, occasion: str) -> None:
    """The first process may host the store, so it leaves last."""
    if job.rank:
        job.store.set(f'{job.rank} has {occasion}', '')
    else:
        job.store.wait([f'{rank} has {occasion}' for rank in range(1, job.size)])


def _place() -> tuple[str, int] | None:
    """Return where the processes meet, and our rank on this machine."""
    given = os.environ
    if 'LOCAL_RANK' in given and int(given.get('WORLD_SIZE', 1)) > 1:
        return 'env://', int(given['LOCAL_RANK'])
    # SLURM_NTASKS would not do: sbatch sets it for a script that runs only once.
    size = int(given.get('SLURM_STEP_NUM_TASKS', 1))
    if size == 1 or 'SLURM_PTY_PORT' in given:
        return None
    listing = 'scontrol', 'show', 'hostnames', given['SLURM_STEP_NODELIST']
    host = given.get('MASTER_ADDR') or subprocess.check_output(listing, text=True).split()[0]
    port = given.get('MASTER_PORT') or 20_000 + int(given['SLURM_JOB_ID']) % 10_000
    url = f'tcp://{host}:{port}?rank={given["SLURM_PROCID"]}&world_size={size}'
    return url, int(given['SLURM_LOCALID'])
