"""Match class names with each other, and with the folders that hold them."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from focus_mm.errors import InputError

from .folders import is_litter, is_our_output

_MAX_FOLDER_BYTES = 200
"""File systems allow 255, and a caller may put a number in front."""
# What some system forbids or drops, and a percent sign that would be read as an escape.
_ILLEGAL = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]|^\s|[\s.]\Z|%(?=[0-9A-F]{2})')
_DEVICE = re.compile(r'(?i)(CON|PRN|AUX|NUL|CON(IN|OUT)\$|(COM|LPT)[\d¹²³]) *(\.|\Z)')


def name_key(name: str) -> str:
    """Return what a name shares with its other spellings.

    Case and the separators between words do not count, nor does the number before a CUB species
    (``001.Black_footed_Albatross``). A sign at either end counts: ``B-`` is not ``B``.
    """
    name = re.sub(r'^\d{3}\.(?=[A-Za-z]+_|[A-Z][a-z]+$)', '', _composed(name)).strip()
    name = re.sub(r'(?<=[^\s_/-])[\s_/-]+(?=[^\s_/-])', ' ', name)
    return name.replace('/', '-').casefold()


def name_keys(*groups: Iterable[str]) -> Callable[[str], str]:
    """Return a ``name_key`` that keeps apart the names that stand side by side in a group.

    ``a_b`` in one domain is ``a b`` in another. If one domain has both, they are two classes, and
    each matches only its own spelling.

    Args:
        *groups: Each holds names of different classes, such as the folders of one domain.

    Raises:
        InputError: From the returned function, for a third spelling, which could mean either.
    """
    twins: dict[str, set[str]] = defaultdict(set)
    for group in groups:
        spellings = defaultdict(set)
        for name in group:
            spellings[name_key(name)].add(_composed(name))
        for loose, names in spellings.items():
            if len(names) > 1:
                twins[loose] |= names
    return partial(_key, dict(twins))


def first_spellings(typed: Iterable[str]) -> dict[str, str]:
    """Map each name that was typed into a table to the first spelling of it there.

    ``Dog`` below ``dog`` is a slip. Only a single letter keeps its case, as ``A`` beside ``a``.
    """
    first: dict[str, str] = {}
    return {name: first.setdefault(name_key(name) if name[1:] else name, name) for name in typed}


def class_folders(parent: Path) -> dict[str, Path]:
    """Map the name of each class in ``parent`` to its folder, in one order on every system."""
    found: dict[str, Path] = {}
    for folder in sorted(parent.iterdir(), key=lambda folder: _composed(folder.name)):
        # Unlike pathlib's, this test does not raise for a link into a folder that is closed to us.
        is_folder = os.path.isdir(folder)  # noqa: PTH112
        if is_folder and not (is_litter(folder.name) or is_our_output(folder)):
            twin = found.setdefault(_composed(class_name(folder.name)), folder)
            if twin != folder:
                raise InputError(
                    f'{twin} and {folder} show the same name. Merge them, or rename one.'
                )
    return found


def subfolders(parent: Path) -> dict[str, Path]:
    """Map the ``name_key`` of each visible folder to its path."""
    found: dict[str, Path] = {}
    for name, folder in class_folders(parent).items():
        if (twin := found.setdefault(name_key(name), folder)) != folder:
            raise InputError(f'{twin} and {folder} spell the same name. Merge them, or rename one.')
    return found


def folder_name(name: str) -> str:
    """Return a folder name that is legal on every system, and that ``class_name`` reads back.

    A plain name stays as it is. Other characters are written as in a URL: ``F-16A%2FB``. For
    several classes in one folder, use ``folder_names``.
    """
    if not name:
        raise InputError('A class has an empty name. Give it one.')
    folder = _ILLEGAL.sub(_escape, name)
    if is_litter(folder) or _DEVICE.match(folder):
        folder = re.sub('^.', _escape, folder)
    return _shortened(folder, name)


def folder_names(names: Iterable[str]) -> dict[str, str]:
    """Give each class a folder of its own, also where the system ignores case and accents' form."""
    folders, taken = {}, set()
    for name in sorted(set(names), reverse=True):
        folder = folder_name(name)
        if _composed(folder).casefold() in taken:
            folder = _shortened(re.sub(r'[^a-z0-9]', _escape, name), name)
            if is_litter(folder) or _DEVICE.match(folder) or folder.casefold() in taken:
                folder = _shortened(re.sub(r'(?s).', _escape, name), name)
        taken.add(_composed(folder).casefold())
        folders[name] = folder
    return folders


def class_name(folder: str, known: Iterable[str] = ()) -> str:
    """Return the class that a folder is named for.

    Args:
        folder: A name from ``folder_name`` or ``folder_names``, or one that a user typed.
        known: The classes that it may be. Only a name too long for a folder needs them.
    """
    if shortened := re.search(r'~([0-9a-f]{12})\Z', folder):
        for name in known:
            if _digest(name) == shortened[1]:
                return name
    return re.sub('(%[0-9A-F]{2})+', lambda run: unquote(run[0], errors='surrogateescape'), folder)


def _key(twins: dict[str, set[str]], name: str) -> str:
    if (loose := name_key(name)) not in twins:
        return loose
    if _composed(name) not in twins[loose]:
        choices = ' or '.join(map(repr, sorted(twins[loose])))
        raise InputError(f'{name!r} could mean {choices}. Spell it like one of them.')
    return _composed(name)


def _composed(name: str) -> str:
    return unicodedata.normalize('NFC', name)


def _bytes(text: str) -> bytes:
    return text.encode(errors='surrogateescape')


def _escape(match: re.Match[str]) -> str:
    return ''.join(f'%{byte:02X}' for byte in _bytes(match[0]))


def _digest(name: str) -> str:
    return hashlib.sha256(_bytes(name)).hexdigest()[:12]


def _shortened(folder: str, name: str) -> str:
    if len(_bytes(folder)) <= _MAX_FOLDER_BYTES:
        return folder
    return f'{_bytes(folder)[: _MAX_FOLDER_BYTES - 13].decode(errors="ignore")}~{_digest(name)}'
