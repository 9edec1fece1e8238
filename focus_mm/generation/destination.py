"""A generated domain's folder, which several processes may fill at once."""

import json
import threading
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image

from focus_mm.datasets.domains import MANIFEST, read_manifest
from focus_mm.datasets.folders import is_litter
from focus_mm.utils.errors import InputError
from focus_mm.utils.files import atomic_path, remove_drafts

JPEG_QUALITY = 95
_FORMATS = {'.jpg': 'JPEG', '.jpeg': 'JPEG', '.png': 'PNG'}


class Destination:
    """Accepts ``folder`` only if it is new, or was begun with the same ``manifest``."""

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self.folder = folder
        self.manifest = manifest
        self._claimed = self._is_ours()
        self._claiming = threading.Lock()

    def holds(self, relative_path: Path) -> bool:
        file = self._file(relative_path)
        # A power cut can leave a renamed file empty.
        return file.exists() and file.stat().st_size > 0

    def save(self, relative_path: Path, image: Image.Image) -> None:
        self._claim()
        file, content = self._file(relative_path), BytesIO()
        image.save(content, _FORMATS[file.suffix.lower()], quality=JPEG_QUALITY)
        _write(file, content.getvalue())

    def sweep(self) -> None:
        """Remove the drafts that a killed run left behind."""
        remove_drafts(self.folder, at_any_depth=True)

    def _file(self, relative_path: Path) -> Path:
        """Keep JPEG and PNG names. Others gain a suffix, so that a.bmp and a.gif stay apart."""
        if relative_path.suffix.lower() in _FORMATS:
            return self.folder / relative_path
        return self.folder / f'{relative_path}.png'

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
