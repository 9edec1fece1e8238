"""Find the images in a folder, and say what could not be looked at."""

import os
import re
import unicodedata
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from focus_mm.errors import InputError

from .images import formats
from .stamps import read_stamp

OUTPUT_MARKER = '.focus-mm-output'
"""A folder that holds this file was written by us, and is not searched for images."""
PREVIEW_NAME = 'domains_preview.png'
"""The one picture that we write outside such a folder and outside a domain."""
_PREVIEW_STEM = Path(PREVIEW_NAME).stem
MAX_IMAGES = 1_000_000
# The bins, snapshots and thumbnails of systems and network drives that have no leading dot. Plain
# words are left out: "trash" and "recycled" are the names of classes.
_SYSTEM_FOLDERS = frozenset(
    [
        *('__macosx', 'network trash folder', 'temporary items', 'backups.backupdb'),
        *('$recycle.bin', 'system volume information', 'found.000', 'lost+found'),
        *('@eadir', '#recycle', '#snapshot', '@sharesnap', '@tmp'),
        *('@recycle', '@recently-snapshot', '@__thumb', '~snapshot', '~snapsht'),
    ]
)
# Metadata of macOS, our own drafts, and Android's bin and drafts.
_NOT_PICTURES = '._', '.draft-', '.trashed-', '.pending-'
_UNFINISHED_DOWNLOAD = re.compile(r'(?i)\.(jpe?g|png|webp)([_:?!@].*|\.part|\.crdownload)$')


class Scan(NamedTuple):
    """Every file of a folder that may be a picture is in one of these, or below a skipped one."""

    images: list[Path]
    """Sorted in the same way on every system. Reading one may still fail, and then says why."""
    skipped: dict[Path, str]
    """The files and folders that cannot be used, each with the reason."""


class _SkipError(Exception):
    """Its message is the reason."""


def is_litter(name: str) -> bool:
    """Tell hidden files and what systems and network drives leave behind from the user's own."""
    return name.startswith(('.', '@GMT-')) or name.lower() in _SYSTEM_FOLDERS or name == 'RECYCLER'


def is_our_output(folder: str | Path) -> bool:
    # Unlike pathlib's, this test does not raise for a folder that may not be entered.
    return os.path.exists(Path(folder, OUTPUT_MARKER))  # noqa: PTH110


def is_our_preview(file: Path) -> bool:
    return file.is_file() and read_stamp(file) == ''


def scan_folder(folder: str | Path, exclude: Iterable[str | Path] = ()) -> Scan:
    """List the images at any depth below ``folder``, and what had to be skipped.

    Links are followed, but no folder is listed twice and none above ``folder`` is entered. Hidden
    folders, bins, snapshots and our own outputs are not input, and are passed over in silence.

    Args:
        folder: Every path of the result begins with it.
        exclude: Folders not to enter, by whatever path they are reached.

    Example:
        >>> from focus_mm.datasets.folders import scan_folder
        >>> scan = scan_folder('sketches')
        >>> len(scan.images), scan.skipped
        (24, {})
    """
    folder = Path(folder)
    root = _real(folder)
    excluded = {_real(each) for each in exclude} - {root, *root.parents}
    images: list[str] = []
    skipped: dict[str, str] = {}
    waiting, listed = deque([(os.fspath(folder), False)]), set(root.parents)
    while waiting:
        parent, is_link = waiting.popleft()
        if (real := _real(parent)) in listed or real in excluded:
            continue
        listed.add(real)
        if is_link and _leads_into_no_input(real, root, excluded):
            continue
        try:
            with os.scandir(parent) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            if real == root:
                raise InputError(f'Cannot list {folder}: {error.strerror}.') from error
            skipped[parent] = f'the folder cannot be listed ({error.strerror})'
            continue
        if OUTPUT_MARKER in entries and real != root:
            continue
        for name in sorted(entries):
            entry = entries[name]
            try:
                if not entry.is_dir():
                    if _is_image(entry):
                        images.append(entry.path)
                elif not is_litter(name):
                    # Links wait for the real folders, whose own names are then the ones listed.
                    is_link = entry.is_symlink()
                    (waiting.append if is_link else waiting.appendleft)((entry.path, is_link))
            except (_SkipError, OSError) as error:
                skipped[entry.path] = getattr(error, 'strerror', None) or str(error)
        check_count(len(images), folder)
    return Scan(
        [Path(image) for image in sorted(images, key=_order)],
        {Path(path): skipped[path] for path in sorted(skipped, key=_order)},
    )


def find_images(folder: str | Path) -> list[Path]:
    """List the images below ``folder``, for a caller that must not miss a folder of them."""
    scan = scan_folder(folder)
    for path, reason in scan.skipped.items():
        if os.path.isdir(path):  # noqa: PTH112 (as above)
            raise InputError(f'Cannot use {path}: {reason}. Make it readable, or move it away.')
    return scan.images


def check_count(num_images: int, folder: Path) -> None:
    if num_images > MAX_IMAGES:
        raise InputError(f'{folder} holds over {MAX_IMAGES:,} images. Give a part of it.')


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _order(path: str) -> str:
    """Sort folder by folder, whichever way the system stores an accent."""
    return unicodedata.normalize('NFC', path).replace(os.sep, '\0')


def _leads_into_no_input(target: Path, root: Path, excluded: set[Path]) -> bool:
    above = set(target.parents) - {root, *root.parents}
    return any(folder in excluded or is_our_output(folder) for folder in above)


def _is_image(entry: os.DirEntry[str]) -> bool:
    """Go by the extension, or by the content where that says nothing. Raise to skip a picture."""
    name = entry.name
    suffix = formats.suffix_of(name)
    if suffix in formats.OTHER_SUFFIXES or name.startswith(_NOT_PICTURES):
        return False
    if name.startswith('.'):
        if suffix in formats.IMAGE_SUFFIXES:
            raise _SkipError('it is a hidden file; remove the dot from its name')
        if formats.suffix_of(name.removesuffix('.icloud')) in formats.IMAGE_SUFFIXES:
            raise _SkipError('it is only in iCloud; download it')
        return False
    if not entry.is_file():
        if entry.is_symlink() and not Path(entry).exists():
            if suffix in formats.IMAGE_SUFFIXES:
                # An image that has gone missing, which a benchmark must not silently do without.
                return True
            raise _SkipError('it is a link to nothing')
        # Opening a pipe would wait for ever.
        if suffix in formats.IMAGE_SUFFIXES:
            raise _SkipError('it is not a regular file')
        return False
    if suffix in formats.RAW_SUFFIXES and (reason := formats.why_no_raw()):
        raise _SkipError(reason)
    if suffix in formats.IMAGE_SUFFIXES:
        return not (name.startswith(_PREVIEW_STEM) and is_our_preview(Path(entry)))
    if suffix in formats.UNREAD_SUFFIXES:
        raise _SkipError(formats.why_unread(suffix[1:].upper()))
    with Path(entry).open('rb') as file:
        format_name = formats.sniff(file.read(formats.HEAD_SIZE))
    if format_name in formats.UNREAD_FORMATS:
        raise _SkipError(formats.why_unread(format_name))
    if format_name is None and _UNFINISHED_DOWNLOAD.search(name):
        raise _SkipError('it is named like a picture, but does not begin like one')
    return format_name is not None
