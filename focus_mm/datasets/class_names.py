"""Match class names with the folders that hold them."""

import re
import unicodedata
from pathlib import Path

from focus_mm.utils.errors import InputError

from .folders import is_litter, is_our_output


def name_key(name: str) -> str:
    """Return what a name shares with its other spellings.

    Case and separators do not count, nor does the number before a CUB species
    (``001.Black_footed_Albatross``).
    """
    name = re.sub(r'^\d{3}\.(?=[A-Za-z]+_|[A-Z][a-z]+$)', '', unicodedata.normalize('NFC', name))
    return re.sub(r'[\s_/-]+', ' ', name).strip().casefold()


def folder_name(class_name: str) -> str:
    """Return the folder for a class, some of which have a slash in their name."""
    return class_name.replace('/', '-')


def subfolders(parent: Path) -> dict[str, Path]:
    """Map the name key of each visible folder in ``parent`` to its path, sorted by name."""
    found: dict[str, Path] = {}
    for folder in sorted(parent.iterdir()):
        if folder.is_dir() and not (is_litter(folder.name) or is_our_output(folder)):
            twin = found.setdefault(name_key(folder.name), folder)
            if twin != folder:
                raise InputError(
                    f'{twin} and {folder} spell the same name. Merge them, or rename one.'
                )
    return found
