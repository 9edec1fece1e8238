"""Keep a generated domain in step with its source."""

from pathlib import Path

import numpy as np

from focus_mm.datasets.generated import Comparison, compare
from focus_mm.datasets.images import UnreadableImageError, read_image
from focus_mm.datasets.stamps import digest_of
from focus_mm.utils.workers import map_ahead

from .destination import Destination
from .filters import FILTERS
from .plan import Plan
from .restyling import Outcome
from .shards import Shard


def tidy(
    plan: Plan, domain: str, output: Destination, shard: Shard, outcome: Outcome
) -> Comparison:
    """Set aside the copies that no longer follow the source, and say what is left to make."""
    found = compare(output.folder, plan.source.folder, plan.scan)
    _adopt(found, plan, domain, output)
    # Only an image's own shard touches its place, lest another remove the copy that it just made.
    edited = [found.places[image] for image in sorted(found.edited) if image in shard]
    outcome.set_aside += [
        output.folder / place for place in [*found.orphans, *edited] if output.set_aside(place)
    ]
    outcome.strangers += [output.folder / place for place in found.strangers]
    return found


def _adopt(found: Comparison, plan: Plan, domain: str, output: Destination) -> None:
    """Judge the files without a stamp, which an earlier release wrote or the user retouched.

    Those that pass are recorded, so that they follow their sources from now on.
    """
    if not (found.records or found.unrecorded or found.strangers):
        return
    # Without a record, only its name can show that a copy's source moved to another folder.
    is_new_to_us = found.present == found.unrecorded
    moved = {found.places[image].name for image in found.missing if is_new_to_us}
    found.orphans += [place for place in found.strangers if place.name in moved]
    found.strangers = [place for place in found.strangers if place.name not in moved]
    # Earlier releases gave a.bmp and a.bmp.png one copy, which may show either.
    shared = {Path(f'{image}.png') for image in found.missing}

    def record(image: Path) -> list[int | str] | None:
        source, copy = plan.source.folder / image, output.folder / found.places[image]
        try:
            # A newer source proves nothing by itself, since copying a data root renews every file.
            is_newer = source.stat().st_mtime > copy.stat().st_mtime
            if image in shared or (is_newer and not _could_show(copy, image, plan, domain)):
                return None
            return [copy.stat().st_size, digest_of(source)]
        except OSError, UnreadableImageError:
            return []

    images = sorted(found.unrecorded)
    for image, entry in zip(images, map_ahead(record, images), strict=True):
        if entry:
            found.records[found.places[image].as_posix()] = entry
        elif entry is None:
            found.present.remove(image)
            found.edited.add(image)
    if images:
        output.record(found.records)


def _could_show(copy: Path, image: Path, plan: Plan, domain: str) -> bool:
    """Compare the shapes, and for a filter the pictures too, since it is quick to run again."""
    original, made = plan.source.read(image), read_image(copy)
    if made.size != original.size or plan.manifests[domain]['backend'] != 'filter':
        return made.size == original.size
    expected = FILTERS[domain](original).convert('L')
    difference = np.abs(np.asarray(made.convert('L'), int) - np.asarray(expected))
    return bool(difference.max() < 32)
