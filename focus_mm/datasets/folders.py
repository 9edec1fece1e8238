"""Find the images in a folder."""

import os
from collections import deque
from pathlib import Path

from focus_mm.utils.errors import InputError

from .images import IMAGE_SUFFIXES, has_image_header

OUTPUT_MARKER = '.focus-mm-output'
"""A folder that holds this file was written by us, and is not searched for images."""
MAX_IMAGES = 1_000_000
_SYSTEM_FOLDERS = {'__MACOSX', '@eaDir', '$RECYCLE.BIN', 'System Volume Information', 'lost+found'}


def is_litter(name: str) -> bool:
    """Tell hidden files and what operating systems leave behind from the user's own."""
    return name.startswith('.') or name in _SYSTEM_FOLDERS


def is_our_output(folder: str | Path) -> bool:
    return Path(folder, OUTPUT_MARKER).exists()


def find_images(folder: Path) -> list[Path]:
    """List the images at any depth below ``folder``, sorted.

    Links are followed, but no folder is listed twice and none above ``folder`` is entered.
    """
    images: list[str] = []
    waiting, listed = deque([folder]), set(folder.resolve().parents)
    while waiting:
        parent = waiting.popleft()
        if (real := parent.resolve()) in listed:
            continue
        listed.add(real)
        for entry in sorted(os.scandir(parent), key=lambda entry: entry.name):
            if is_litter(entry.name):
                continue
            # The entry's own test needs no system call, but raises for a link to itself.
            if Path(entry).is_dir() if entry.is_symlink() else entry.is_dir():
                if not is_our_output(entry.path):
                    # Links wait for the real folders, whose own names are then the ones listed.
                    (waiting.append if entry.is_symlink() else waiting.appendleft)(Path(entry))
            elif _is_image(entry):
                images.append(entry.path)
        check_count(len(images), folder)
    return sorted(map(Path, images), key=lambda image: image.parts)


def check_count(num_images: int, folder: Path) -> None:
    if num_images > MAX_IMAGES:
        raise InputError(f'{folder} holds over {MAX_IMAGES:,} images. Give a part of it.')


def _is_image(entry: os.DirEntry[str]) -> bool:
    """Go by the extension, or by the content where the name has none."""
    _, dot, extension = entry.name.rpartition('.')
    if dot and extension[:1].isalpha():
        return f'.{extension.lower()}' in IMAGE_SUFFIXES
    return Path(entry).is_file() and has_image_header(entry.path)
