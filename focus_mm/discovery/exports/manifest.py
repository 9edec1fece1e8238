"""The record of what we put into an export, by which our copies are told from the user's files."""

import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from focus_mm.datasets.folders import is_litter
from focus_mm.errors import InputError
from focus_mm.utils.files import atomic_path

from ..sources import digest_of, size_of

MANIFEST = '.focus-mm-export.json'
FORMAT = 1


class Copy(NamedTuple):
    """One image in an export.

    Attributes:
        places: Where we put it, from the export's folder. While an update runs, there are two.
        size: In bytes.
        digest: Of its content.
        stamp: Its modification time, which spares reading a copy that has not moved.
    """

    places: list[str]
    size: int
    digest: str
    stamp: int


@dataclass
class Manifest:
    """Copies by their image's path in the result, and digests of the other files that we wrote."""

    layout: str
    copies: dict[str, Copy] = field(default_factory=dict)
    others: dict[str, list[str]] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        with atomic_path(folder / MANIFEST) as draft:
            draft.write_text(json.dumps(dict(asdict(self), format=FORMAT)))


def read_manifest(folder: Path) -> Manifest | None:
    if not (file := folder / MANIFEST).exists():
        return None
    try:
        stored = json.loads(file.read_bytes())
        if stored['format'] > FORMAT:
            raise InputError(f'{folder} was exported by a newer release. Upgrade focus-mm.')
        copies = {path: Copy(*each) for path, each in stored['copies'].items()}
        return Manifest(stored['layout'], copies, stored['others'])
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
        raise InputError(f'{file} is damaged. Export to a new folder.') from error


def find_copies(folder: Path, manifest: Manifest) -> dict[str, list[str]]:
    """Return where each image's copies are now. They are known by their content, under any name."""
    unclaimed = set(_files_below(folder))
    found: dict[str, list[str]] = defaultdict(list)
    for path, copy in manifest.copies.items():
        for place in unclaimed.intersection(copy.places):
            state = (folder / place).stat()
            is_untouched = (state.st_size, state.st_mtime_ns) == (copy.size, copy.stamp)
            if is_untouched or digest_of(folder / place) == copy.digest:
                found[path].append(place)
                unclaimed.remove(place)
    by_digest = defaultdict(list)
    for path, copy in manifest.copies.items():
        by_digest[copy.digest].append(path)
    sizes = {copy.size for copy in manifest.copies.values()}

    def fit(path: str, place: str) -> tuple[bool, bool]:
        """Among images of one content, a lost one comes first, and then one of the same name."""
        return path not in found, Path(manifest.copies[path].places[0]).name == Path(place).name

    strays = [place for place in sorted(unclaimed) if size_of(folder / place) in sizes]
    owners = {place: by_digest.get(digest_of(folder / place)) for place in strays}
    for needs_same_name in (True, False):
        for place, paths in list(owners.items()):
            if paths:
                path = max(paths, key=lambda path: fit(path, place))
                if not needs_same_name or all(fit(path, place)):
                    found[path].append(place)
                    del owners[place]
    return dict(found)


def _files_below(folder: Path) -> list[str]:
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_litter(name)]
        files += [Path(parent, name) for name in names]
    return [file.relative_to(folder).as_posix() for file in files if not file.is_symlink()]
