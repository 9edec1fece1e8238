"""Compare a generated domain with its source as that is now."""

import json
import logging
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from focus_mm.errors import InputError, name_some
from focus_mm.utils.workers import map_ahead

from .class_names import class_name, name_key, name_keys, subfolders
from .folders import Scan, scan_folder
from .images.formats import without_suffixes
from .stamps import digest_of, read_stamp

MANIFEST = 'domain.json'
"""In a generated domain's folder: how it was made."""
ADOPTED = '.sources.json'
"""Beside it: for each copy that has no stamp, its size and the digest of its source."""
COPY_FORMATS = {'.jpg': 'JPEG', '.jpeg': 'JPEG', '.png': 'PNG'}


@dataclass
class Comparison:
    """How the files of a domain stand to the source's images. All paths are relative."""

    places: dict[Path, Path]
    """Where the copy of each source image belongs."""
    present: set[Path] = field(default_factory=set)
    """The source images that have a good copy, as far as can be told."""
    edited: set[Path] = field(default_factory=set)
    """Those whose copy was made from other content."""
    orphans: list[Path] = field(default_factory=list)
    """Our copies of images that are no longer there."""
    strangers: list[Path] = field(default_factory=list)
    """Images without a source that we cannot show to be ours."""
    unrecorded: set[Path] = field(default_factory=set)
    """Those of ``present`` whose copy has neither a stamp nor a record."""
    records: dict[str, list[Any]] = field(default_factory=dict)
    """The entries of ``ADOPTED`` that still apply."""

    @property
    def missing(self) -> list[Path]:
        return [image for image in self.places if image not in self.present]


class Standing(NamedTuple):
    """What a reader of a domain must know. The defaults are those of one that was not generated."""

    stale: frozenset[Path] = frozenset()
    """The images not to use, since their class or content may be wrong."""
    stale_folders: frozenset[Path] = frozenset()
    """The class folders that hold nothing else."""
    is_out_of_date: bool = False
    has_gaps: bool = False


def read_manifest(domain: Path) -> dict[str, Any]:
    """Return how a domain was generated, or nothing if it was not."""
    return _read_json(domain / MANIFEST, 'Restore it, or move its folder away')


def scan_domain(folder: Path) -> Scan:
    """Scan a domain, relative to itself. No link leads from it into another that was generated."""
    if not folder.is_dir():
        return Scan([], {})
    scan = scan_folder(
        folder, exclude=[file.parent for file in folder.parent.glob(f'*/{MANIFEST}')]
    )
    return Scan(
        [image.relative_to(folder) for image in scan.images],
        {path.relative_to(folder): reason for path, reason in scan.skipped.items()},
    )


def compare(folder: Path, source: Path, originals: Scan) -> Comparison:
    """Pair the files of the domain in ``folder`` with ``originals``, the scan of ``source``."""
    files = scan_domain(folder).images
    places = _places([*originals.images, *originals.skipped], files)
    result = Comparison({image: places[image] for image in originals.images})
    image_of = {place: image for image, place in result.places.items()}
    # A source that cannot be looked at today, such as one on an absent drive, has not been deleted.
    unseen = {name for path in originals.skipped for name in (path, places[path])}
    adopted = _read_json(folder / ADOPTED, 'Delete it')

    def inspect(file: Path) -> tuple[str | None, str | None] | None:
        """Return the digests of what the file was made from, and of its source now."""
        try:
            size, made_from = (folder / file).stat().st_size, read_stamp(folder / file)
        except FileNotFoundError:
            # Another process has just set it aside.
            return None
        record = adopted.get(file.as_posix())
        if made_from is None and record and record[0] == size:
            made_from, result.records[file.as_posix()] = record[1], record
        now = made_from
        if made_from and file in image_of:
            with suppress(OSError):
                now = digest_of(source / image_of[file])
        # A power cut can leave a renamed file empty.
        return (made_from, now) if size or file not in image_of else None

    for file, digests in zip(files, map_ahead(inspect, files), strict=True):
        if digests is None:
            continue
        made_from, now = digests
        if file in image_of:
            (result.present if made_from == now else result.edited).add(image_of[file])
            if made_from is None:
                result.unrecorded.add(image_of[file])
        elif unseen.isdisjoint([file, *file.parents]):
            (result.orphans if made_from else result.strangers).append(file)
    # The user may have converted copies to another format.
    absent = [image for image in result.missing if image not in result.edited]
    lacking = {without_suffixes(result.places[image]): image for image in absent}
    converted = {file for file in result.strangers if without_suffixes(file) in lacking}
    result.present |= {lacking[without_suffixes(file)] for file in converted}
    result.strangers = [file for file in result.strangers if file not in converted]
    return result


def check_standing(folder: Path, made_into: Sequence[Path] = ()) -> Standing:
    """Compare a domain with its source, if it has one beside it, and warn of stale copies.

    Args:
        folder: The domain.
        made_into: The domains on whose behalf it is checked, being their source.
    """
    origin = read_manifest(folder).get('source')
    source = subfolders(folder.parent).get(name_key(str(origin))) if origin else None
    if source is None or source in (folder, *made_into):
        return Standing()
    originals, unusable = scan_domain(source), check_standing(source, [folder, *made_into]).stale
    if not (originals.images or originals.skipped):
        return Standing()
    usable = [image for image in originals.images if source / image not in unusable]
    found = compare(folder, source, originals._replace(images=usable))

    stale = [*found.orphans, *found.strangers, *(found.places[image] for image in found.edited)]
    is_out_of_date = bool(stale)
    if not (found.missing or unusable):
        # Nothing has moved, so a class that only the copies have was taken out to make it novel.
        classes = set(_top_folders(found.places.values()))
        stale = [file for file in stale if file.parts[0] in classes]
    if stale:
        _warn_once(
            f'{folder} no longer follows {source}, so {len(stale):,} of its images are left out: '
            f'{name_some(sorted(stale))}. Run generate-domains again to mend it.'
        )
    in_use = _top_folders(found.places[image] for image in found.present)
    return Standing(
        frozenset(folder / file for file in stale),
        frozenset(folder / name for name in _top_folders(stale) if name not in in_use),
        is_out_of_date,
        has_gaps=bool(found.missing),
    )


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


def _places(images: Sequence[Path], files: Sequence[Path]) -> dict[Path, Path]:
    """Keep JPEG and PNG names. Others gain ``.png`` until they differ from every other copy's."""
    key = name_keys(*(map(class_name, _top_folders(paths)) for paths in (images, files)))
    # A class that the source has come to spell otherwise keeps the folder that it has here.
    folder_of = {key(class_name(name)): name for name in _top_folders(files)}
    folders = {name: folder_of.get(key(class_name(name)), name) for name in _top_folders(images)}
    # Some systems store an accent in another form.
    stored = {_composed(file): file for file in files}
    wanted = {
        image: Path(folders[image.parts[0]], *image.parts[1:]) if len(image.parts) > 1 else image
        for image in images
    }
    renamed = [image for image in images if image.suffix.lower() not in COPY_FORMATS]
    if renamed:
        taken = {_composed(path).casefold() for path in wanted.values()}
        taken |= {
            _composed(folder).casefold() for path in wanted.values() for folder in path.parents
        }
        for image in renamed:
            while _composed(wanted[image]).casefold() in taken:
                wanted[image] = Path(f'{wanted[image]}.png')
            taken.add(_composed(wanted[image]).casefold())
    own = set(wanted.values())
    for image, place in wanted.items():
        if (twin := stored.pop(_composed(place), place)) not in own:
            wanted[image] = twin
    return wanted


def _top_folders(paths: Iterable[Path]) -> list[str]:
    return sorted({path.parts[0] for path in paths if len(path.parts) > 1})


def _composed(path: Path) -> str:
    return unicodedata.normalize('NFC', str(path))


def _read_json(file: Path, remedy: str) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
    except (TypeError, ValueError) as error:
        raise InputError(f'{file} is damaged ({error}). {remedy}.') from error
