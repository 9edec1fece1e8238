"""A generated domain's folder, which several processes may fill at once."""

import json
import os
import shutil
import threading
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image

from focus_mm.datasets.folders import is_litter
from focus_mm.datasets.generated import ADOPTED, COPY_FORMATS, MANIFEST, read_manifest
from focus_mm.datasets.stamps import stamped
from focus_mm.errors import InputError
from focus_mm.utils.files import atomic_path, numbered, remove_drafts

JPEG_QUALITY = 95
SET_ASIDE = '.set-aside'
"""In the data root: the copies that no longer follow their source. They may have taken days."""


class Destination:
    """Accepts ``folder`` only if it is new, or was begun with the same ``manifest``."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.folder = folder
        self.manifest = manifest
        self._claimed = self._is_ours()
        self._claiming = threading.Lock()

    def save(self, place: Path, image: Image.Image, source_digest: str) -> None:
        self._claim()
        # A backend may hand on what its input carried, and Pillow would save some of that.
        bare, content = image.copy(), BytesIO()
        bare.info = {}
        bare.save(content, COPY_FORMATS[place.suffix.lower()], quality=JPEG_QUALITY)
        file = self.folder / place
        # Whatever has come to lie there is not ours to replace, unless a power cut left it empty.
        if file.is_symlink() or (file.exists() and file.stat().st_size):
            self.set_aside(place)
        _write(file, stamped(content.getvalue(), source_digest))

    def set_aside(self, place: Path) -> bool:
        """Move a file out of the domain, and tell whether this process was the one to do it."""
        file, shelf = self.folder / place, self.folder.parent / SET_ASIDE / self.folder.name / place
        shelf.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.move(file, next(path for path in numbered(shelf) if not os.path.lexists(path)))
        except FileNotFoundError:
            return False
        # An empty folder would still be taken for a class.
        with suppress(OSError):
            for parent in place.parents[:-1]:
                (self.folder / parent).rmdir()
        return True

    def record(self, adopted: dict[str, list[Any]]) -> None:
        _write(self.folder / ADOPTED, json.dumps(adopted, sort_keys=True).encode())

    def sweep(self) -> None:
        """Remove the drafts that a killed run left behind."""
        remove_drafts(self.folder, at_any_depth=True)

    def _claim(self) -> None:
        """Write the manifest with the first image, so that a failed start fixes no settings."""
        with self._claiming:
            if not (self._claimed or self._is_ours()):
                text = json.dumps(self.manifest, indent=2) + '\n'
                _write(self.folder / MANIFEST, text.encode())
            self._claimed = True

    def _is_ours(self) -> bool:
        """Tell a begun domain from a new one, and refuse any other folder."""
        # Listed before the manifest is read, as another shard writes that before any image.
        used = self.folder.exists() and not all(is_litter(e.name) for e in self.folder.iterdir())
        found = read_manifest(self.folder)
        if used and not found:
            raise InputError(
                f'{self.folder} holds files that were not generated. '
                'Move it away first, or generate other --domains.'
            )
        if found and found != self.manifest:
            same_backend = found.get('backend') == self.manifest['backend']
            changes = '; '.join(
                f'{key} {found.get(key)!r}, not {self.manifest.get(key)!r}'
                for key in (found | self.manifest if same_backend else ['backend'])
                if found.get(key) != self.manifest.get(key)
            )
            raise InputError(
                f'{self.folder} was generated with other settings: {changes}. '
                'Repeat those to continue it, or move it away first.'
            )
        return bool(found)


def _write(file: Path, content: bytes) -> None:
    def attempt() -> None:
        with atomic_path(file) as draft:
            draft.write_bytes(content)

    try:
        attempt()
    except FileNotFoundError:
        # A shard that is just starting cannot tell this draft from a stale one, and swept it.
        attempt()
