"""Share the embedding among the processes of a job. The first one does everything else."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from focus_mm.datasets.images import Levels
from focus_mm.errors import InputError
from focus_mm.utils.jobs import Job, meet, part

from .batches import Batch, compute
from .encoders import Arithmetic, Encoder, open_encoder

# Their vectors must fit into one message of the store, which holds 8 MiB.
FILES_A_TURN = 256

_led: ContextVar[Job | None] = ContextVar('led', default=None)


class Share(NamedTuple):
    """What one process is asked to embed. ``encoders`` has the name and fingerprint of each."""

    files: Sequence[Path]
    encoders: list[tuple[str, str]]
    levels: Levels | None
    batch_size: int | None


@contextmanager
def shared_embedding(command: str, arithmetic: Arithmetic) -> Iterator[bool]:
    """Yield True in the process that is to run ``command``, and False once the others are done."""
    job = meet(command)
    if job is None:
        yield True
    elif job.rank:
        _serve(job, arithmetic)
        part(job, 'left')
        yield False
    else:
        token = _led.set(job)
        try:
            yield True
        finally:
            _led.reset(token)
            for rank in range(1, job.size):
                _send(job, f'to {rank}', None)
        part(job, 'left')


def compute_together(
    files: Sequence[Path],
    encoders: Sequence[Encoder],
    levels: Levels | None,
    batch_size: int | None,
) -> Iterator[Batch]:
    """Do what ``compute`` does, with the help of any other processes."""
    if (job := _led.get()) is None:
        yield from compute(files, encoders, levels, batch_size)
        return
    wanted = [(encoder.name, encoder.fingerprint) for encoder in encoders]
    count = min(FILES_A_TURN, -(-len(files) // job.size))
    for turn in range(0, len(files), count * job.size):
        starts = range(turn, len(files), count)[: job.size]
        shares = [Share(files[at : at + count], wanted, levels, batch_size) for at in starts]
        for rank, share in list(enumerate(shares))[1:]:
            _send(job, f'to {rank}', share)
        for rank, (start, share) in enumerate(zip(starts, shares, strict=True)):
            batches = _receive(job, f'from {rank}') if rank else None
            for rows, vectors, why in batches or compute(share.files, encoders, levels, batch_size):
                unreadable = {start + row: reason for row, reason in why.items()}
                yield Batch([start + row for row in rows], vectors, unreadable)


def _serve(job: Job, arithmetic: Arithmetic) -> None:
    """Embed shares until told to stop. One that would come out otherwise here is handed back."""
    arithmetic = arithmetic._replace(device=_own_device(arithmetic.device, job.local_rank))

    @cache
    def encoder_like(name: str, fingerprint: str) -> Encoder | None:
        try:
            encoder = open_encoder(name, arithmetic)
        except InputError, OSError:
            return None
        if encoder.fingerprint != fingerprint and encoder.unrounded.fingerprint == fingerprint:
            return encoder.unrounded
        if encoder.fingerprint != fingerprint:
            encoder.expect(FILES_A_TURN * job.size)
        return encoder if encoder.fingerprint == fingerprint else None

    while share := _receive(job, f'to {job.rank}'):
        found = [encoder_like(*pair) for pair in share.encoders]
        encoders = [encoder for encoder in found if encoder]
        # This machine may lack the weights, or may not see the images.
        is_able = encoders == found and all(file.exists() for file in share.files)
        batches = compute(share.files, encoders, share.levels, share.batch_size) if is_able else ()
        _send(job, f'from {job.rank}', list(batches))


def _own_device(name: str | None, local_rank: int) -> str | None:
    import torch

    count = torch.cuda.device_count() if name in (None, 'cuda') else 0
    return f'cuda:{local_rank % count}' if count else name


def _send(job: Job, channel: str, message: object) -> None:
    job.store.set(f'{channel} {job.store.add(f"sent {channel}", 1)}', pickle.dumps(message))


def _receive(job: Job, channel: str) -> Any:
    key = f'{channel} {job.store.add(f"received {channel}", 1)}'
    message = pickle.loads(job.store.get(key))
    job.store.delete_key(key)
    return message
