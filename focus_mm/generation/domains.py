"""Mirror a source domain in other styles."""

import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from focus_mm.datasets.stamps import digest_of
from focus_mm.utils.files import check_writable
from focus_mm.utils.workers import map_ahead

from .backend import Backend, Restyled, RestyleJob
from .destination import Destination
from .filters import Filters
from .plan import make_plan
from .restyling import Outcome, run_jobs
from .shards import Shard
from .upkeep import tidy

_MAX_NAME_BYTES = 255


def generate_domains(
    data_root: Path,
    domains: Sequence[str],
    source: str = 'real',
    backend: Backend | None = None,
    shard: Shard | None = None,
) -> Outcome:
    """Write a restyled copy of each image of ``source`` into each domain, unless it is there.

    Copies of images that were moved, deleted or edited go to ``.set-aside`` in the data root.

    Args:
        data_root: The folder that holds ``source`` and receives the domains.
        domains: Their names.
        source: The domain to restyle.
        backend: ``Sdxl(...)``, or by default ``Filters()``.
        shard: Do only this part of the images.

    Example:
        >>> from pathlib import Path
        >>> from focus_mm.generation import generate_domains
        >>> outcome = generate_domains(Path('data/pacs'), ['painting'], source='photo')
        >>> outcome.unreadable, Path('data/pacs/painting/dog').is_dir()
        ([], True)
    """
    backend, shard = backend or Filters(), shard or Shard()
    plan = make_plan(data_root, domains, source, backend)
    outputs = {name: Destination(plan.folders[name], plan.manifests[name]) for name in plan.folders}
    outcome, found = Outcome(), {}
    for name, output in outputs.items():
        output.sweep()
        found[name] = tidy(plan, name, output, shard, outcome)
    outcome.unreadable += [
        f'Cannot use {plan.source.folder / path}: {reason}.'
        for path, reason in plan.scan.skipped.items()
        if path in shard
    ]

    jobs = []
    for image in filter(shard.__contains__, plan.scan.images):
        missing = [name for name in outputs if image not in found[name].present]
        outcome.present += len(outputs) - len(missing)
        if any(len(os.fsencode(found[n].places[image].name)) > _MAX_NAME_BYTES for n in missing):
            too_long = plan.source.folder / image
            outcome.unreadable.append(f'The name of {too_long} is too long to gain ".png".')
        elif missing:
            jobs.append(RestyleJob(image, missing))
    if not jobs:
        return outcome
    for output in outputs.values():
        check_writable(output.folder)

    def digest(job: RestyleJob) -> tuple[Path, str]:
        try:
            return job.relative_path, digest_of(plan.source.folder / job.relative_path)
        except OSError:
            # Reading it will fail too, and give the cause.
            return job.relative_path, '0'

    restyle = backend.load(list(outputs))
    # Taken before the images are read, so that an edit during the run shows in the next.
    digests = dict(map_ahead(digest, jobs))

    def save(copy: Restyled, image: Image.Image) -> None:
        place = found[copy.domain].places[copy.relative_path]
        outputs[copy.domain].save(place, image, digests[copy.relative_path])

    title = f'Shard {shard}' if shard.count > 1 else 'Generating'
    run_jobs(plan.source, jobs, restyle, save, title, outcome)
    return outcome
