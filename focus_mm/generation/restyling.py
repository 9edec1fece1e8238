"""Stream images through a backend, reading ahead of it and saving behind it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from focus_mm.datasets.images import UnreadableImageError
from focus_mm.errors import InputError
from focus_mm.utils.workers import map_ahead

from .backend import BadOutputError, Restyled, RestyleJob, Restyler
from .source import Source

_HOPELESS = 16
"""So many bad outputs before a first good one mean that the settings are at fault."""


@dataclass
class Outcome:
    """Counts of output images, and why each skipped source or output was skipped."""

    written: int = 0
    present: int = 0
    unreadable: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    set_aside: list[Path] = field(default_factory=list)
    """Where the copies lay whose sources were moved, deleted or edited."""
    strangers: list[Path] = field(default_factory=list)
    """Images without a source that may be the user's, and were left in place."""

    def refuse_total_failure(self) -> None:
        """Raise if everything was skipped. A few losses do not fail a long job."""
        if self.written or self.present:
            return
        if self.rejected:
            raise InputError(
                f'No output is usable. {self.rejected[0]} Check --vae, or try --precision fp32.'
            )
        if self.unreadable:
            raise InputError(f'No source image could be read. {self.unreadable[0]}')


def run_jobs(
    source: Source,
    jobs: Sequence[RestyleJob],
    restyle: Restyler,
    save: Callable[[Restyled, Image.Image], None],
    title: str,
    outcome: Outcome,
) -> None:
    """Hand each copy that ``jobs`` ask for to ``save``, which worker threads call.

    Args:
        source: The domain that the jobs' paths are relative to.
        jobs: The work.
        restyle: A loaded backend. It runs in this thread.
        save: Receives the good images.
        title: For the progress bar.
        outcome: Says how many copies earlier runs made, and receives the rest.
    """
    present = outcome.present

    def read(job: RestyleJob) -> Image.Image | UnreadableImageError:
        try:
            return source.read(job.relative_path)
        except UnreadableImageError as error:
            return error

    def readable(progress: tqdm) -> Iterator[tuple[RestyleJob, Image.Image]]:
        for job, image in zip(jobs, map_ahead(read, jobs), strict=True):
            if isinstance(image, UnreadableImageError):
                outcome.unreadable.append(str(image))
                progress.update(len(job.domains))
            else:
                yield job, image

    def finish(copy: Restyled) -> str | None:
        """Save a copy, or say why not."""
        try:
            save(copy, copy.render())
        except BadOutputError as error:
            return f'The {copy.domain} of {copy.relative_path} {error}.'
        return None

    total = present + sum(len(job.domains) for job in jobs)
    with _progress(title, present, total) as progress:
        for fault in map_ahead(finish, restyle(readable(progress))):
            if fault:
                outcome.rejected.append(fault)
                progress.set_postfix(rejected=len(outcome.rejected), refresh=False)
            else:
                outcome.written += 1
            progress.update()
            if len(outcome.rejected) >= _HOPELESS and not (outcome.written or present):
                break


def _progress(title: str, done: int, total: int) -> tqdm:
    # A log file gets a line a minute. Batches arrive in bursts, so the pace is the whole run's.
    interval = 0.1 if sys.stderr.isatty() else 60
    return tqdm(
        desc=title,
        initial=done,
        total=total,
        unit='image',
        smoothing=0,
        mininterval=interval,
        miniters=1,
    )
