"""Find the images of a folder that decode, so that no broken file stops a run halfway."""

import json
from contextlib import suppress
from pathlib import Path

from focus_mm.cache.file_cache import FileCache, cache_root, state_of
from focus_mm.utils.digests import digest_value
from focus_mm.utils.workers import map_ahead

from .images import UnreadableImageError, read_image, reader_version


def find_unreadable(files: list[Path], folder: Path) -> dict[Path, str]:
    """Return the files that do not decode, each with the reason.

    Args:
        files: All the images below ``folder``.
        folder: While none of them changes, only those that failed the last time are tried again.
    """
    cache = FileCache(cache_root() / 'checked', reader_version())
    note = cache.folder / f'{digest_value(str(folder.resolve()))[:32]}.bin'
    state = digest_value([cache.fingerprint, *map(_state, files)])
    noted_state, rows = json.loads(cache.read_bytes(note) or '[null, null]')
    if noted_state != state:
        rows = range(len(files))
    reasons = dict(zip(rows, map_ahead(_fault, (files[row] for row in rows)), strict=True))
    faults = {row: reason for row, reason in reasons.items() if reason}
    if noted_state != state:
        with suppress(OSError):
            cache.write_bytes(note, json.dumps([state, list(faults)]).encode())
    return {files[row]: reason for row, reason in faults.items()}


def _state(file: Path) -> object:
    with suppress(OSError):
        return file.name, state_of(file)
    return None


def _fault(file: Path) -> str | None:
    try:
        read_image(file, min_side=1)
    except UnreadableImageError as error:
        return error.reason
    return None
