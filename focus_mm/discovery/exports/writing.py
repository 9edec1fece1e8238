"""Write an export, or bring one of ours up to date."""

import hashlib
import os
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from focus_mm.datasets.folders import OUTPUT_MARKER, is_litter
from focus_mm.datasets.images import UnreadableImageError, read_image
from focus_mm.errors import InputError, check_choice
from focus_mm.utils.files import atomic_path, check_writable, draft_beside, numbered, remove_drafts
from focus_mm.utils.locks import sole_use

from ..discovery import Discovery
from ..sources import digest_of
from .formats import FORMATS, describe, folders_of, needs_converting
from .manifest import Copy, Manifest, find_copies, read_manifest
from .moves import moved_copies


def check_apart(folder: Path, results: Path) -> None:
    if results.resolve().is_relative_to(folder.resolve()):
        raise InputError('An export needs a folder of its own, which does not hold the results.')


def check_export(
    folder: Path, layout: str | None, paths: list[str] | None = None, with_moves: bool = False
) -> tuple[Manifest, dict[str, list[str]]]:
    """Refuse a folder in which an export would disturb the user's files or their sorting.

    Args:
        folder: New, empty, or an earlier export.
        layout: One of ``FORMATS``. By default that of the earlier export, or else ``folders``.
        paths: Those of the images that are to be exported.
        with_moves: The user's moves in it are about to be taken in.

    Returns:
        Its manifest, and where its copies are now.
    """
    check_choice('export format', layout or 'folders', FORMATS)
    if folder.exists() and not folder.is_dir():
        raise InputError(f'{folder} is a file. Export to a folder.')
    check_writable(folder)
    if (manifest := read_manifest(folder)) is None:
        if folder.exists() and not all(is_litter(entry.name) for entry in folder.iterdir()):
            raise InputError(f'{folder} is not empty. Export to a new folder.')
        return Manifest(layout or 'folders'), {}
    if layout not in (None, manifest.layout):
        raise InputError(f'{folder} is an export in the format {manifest.layout}. Choose another.')
    if paths is not None and 2 * len(manifest.copies.keys() & set(paths)) < len(manifest.copies):
        raise InputError(f'{folder} is the export of other images. Export to a new folder.')
    found = find_copies(folder, manifest)
    if manifest.layout == 'folders' and not with_moves and (moved := moved_copies(manifest, found)):
        raise InputError(
            f'You have moved images in {folder}, such as {next(iter(moved.values()))[-1]}. Take '
            f'that in with: focus-mm correct RESULTS {folder}. Or export to a new folder.'
        )
    for name, digests in manifest.others.items():
        if (folder / name).exists() and digest_of(folder / name) not in digests:
            raise InputError(
                f'You have changed {folder / name}. Move it away, or export elsewhere.'
            )
    return manifest, found


def export_clusters(result: Discovery, folder: str | Path, layout: str | None = None) -> list[str]:
    """Copy the images out, sorted. An earlier export is updated, and no file of the user's touched.

    Args:
        result: What to export.
        folder: New, empty, or an earlier export of these images.
        layout: ``folders`` has a folder for each category, under its plain name. ``fiftyone`` and
            ``label-studio`` are for those tools, and turn what a browser may not show, such as HEIC
            or TIFF, into JPEG. By default an earlier export keeps its own layout.

    Returns:
        The paths of the images that are gone, and so were left out.

    Example:
        >>> from pathlib import Path
        >>> from focus_mm.apis import DiscoveryInferencer, export_clusters
        >>> export_clusters(DiscoveryInferencer()('sketches', labelled='photos'), 'sorted')
        []
        >>> sorted(entry.name for entry in Path('sorted').glob('[cs]*'))
        ['circle', 'star']
    """
    folder = Path(folder)
    check_export(folder, layout, result.paths)
    if not any(result.images.file(row).exists() for row in range(len(result))):
        raise InputError(
            f'The images are no longer in {result.root}. Say where they are with --images.'
        )
    with sole_use(folder):
        manifest, found = check_export(folder, layout)
        layout = manifest.layout
        (folder / OUTPUT_MARKER).touch()
        remove_drafts(folder, at_any_depth=True)
        copies, at_hand = _plan(result, folder, manifest, found)
        places = [copies[path].places[0] if path in copies else None for path in result.paths]
        texts = {
            name: text.encode(errors='backslashreplace')
            for name, text in describe(result, layout, places, folder).items()
        }
        others = {name: [hashlib.sha256(text).hexdigest()[:32]] for name, text in texts.items()}
        # First both the old and the new places, so that a kill leaves nothing unexplained.
        both = {
            path: copy._replace(places=[*copy.places, at_hand[path]]) if path in at_hand else copy
            for path, copy in copies.items()
        }
        either = {name: each + manifest.others.get(name, []) for name, each in others.items()}
        Manifest(layout, manifest.copies | both, either).write(folder)
        for row, path in enumerate(
            tqdm(result.paths, 'Exporting', unit='image', disable=None, delay=1)
        ):
            if path in copies:
                _place(result.images.file(row), folder, at_hand.get(path), copies[path].places[0])
        for name, text in texts.items():
            with atomic_path(folder / name) as draft:
                draft.write_bytes(text)
        # The copy of an image that has left the result may now be the only one, so it stays.
        left = {path: manifest.copies[path] for path in found.keys() - copies.keys()}
        Manifest(layout, left | copies, others).write(folder)
        for old in {place for copy in manifest.copies.values() for place in copy.places}:
            _remove_if_empty(folder, PurePosixPath(old).parent)
    return [path for path in result.paths if path not in copies]


def _plan(
    result: Discovery, folder: Path, manifest: Manifest, found: dict[str, list[str]]
) -> tuple[dict[str, Copy], dict[str, str]]:
    """Return the place for each image, and where a copy of it lies already."""
    parents, copies, at_hand = folders_of(result, manifest.layout), {}, {}
    # FiftyOne knows a file by its stem.
    by_stem = manifest.layout == 'fiftyone'
    taken = {_folded(file.relative_to(folder), by_stem) for file in folder.glob('*/*')}
    # Kept between images, so that the nth file of a name does not try the n - 1 before it.
    free: dict[Path, Iterator[Path]] = {}
    for row, path in enumerate(tqdm(result.paths, 'Reading', unit='image', disable=None, delay=1)):
        source, parent = result.images.file(row), parents[int(result.labels[row])]
        wish = Path(parent, source.name)
        if path in found:
            at_hand[path], copy = found[path][0], manifest.copies[path]
            if at_hand[path].startswith(f'{parent}/'):
                copies[path] = copy._replace(places=[at_hand[path]])
                continue
            wish = wish.with_name(Path(at_hand[path]).name)
        elif not os.access(source, os.R_OK):
            continue
        elif needs_converting(source, manifest.layout):
            wish, draft = wish.with_suffix('.jpg'), draft_beside(folder / 'image.jpg')
            try:
                read_image(source, levels=result.joint.levels).save(draft, quality=95)
            except UnreadableImageError:
                continue
            at_hand[path], copy = draft.name, _described(draft)
        else:
            copy = _described(source)
        names = free.setdefault(wish, numbered(wish))
        place = next(name for name in names if _folded(name, by_stem) not in taken)
        taken.add(_folded(place, by_stem))
        copies[path] = copy._replace(places=[place.as_posix()])
    return copies, at_hand


def _described(file: Path) -> Copy:
    state = file.stat()
    return Copy([], state.st_size, digest_of(file), state.st_mtime_ns)


def _place(source: Path, folder: Path, now: str | None, place: str) -> None:
    if now is None:
        with atomic_path(folder / place) as draft:
            shutil.copy2(source, draft)
    elif now != place:
        (folder / place).parent.mkdir(exist_ok=True)
        (folder / now).rename(folder / place)


def _folded(place: Path, by_stem: bool) -> str:
    """Return what a file system that ignores case sees of a path."""
    return unicodedata.normalize(
        'NFC', str(place.parent / place.stem if by_stem else place)
    ).casefold()


def _remove_if_empty(folder: Path, relative: PurePosixPath) -> None:
    """ImageFolder refuses a class without images."""
    with suppress(OSError):
        for each in (relative, *relative.parents)[:-1]:
            if '..' not in each.parts and not each.is_absolute():
                (folder / each).rmdir()
