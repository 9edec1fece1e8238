"""Read the user's moves in an export as answers."""

from pathlib import Path

from focus_mm.datasets.class_names import class_folders, class_name
from focus_mm.errors import InputError

from ..discovery import Discovery
from ..edits import Edits, spelling
from .manifest import Manifest, find_copies, read_manifest


def read_moves(folder: Path, discovery: Discovery) -> Edits:
    """Return the class folder of each image that the user moved, by its row in the discovery."""
    manifest = read_manifest(folder)
    if manifest is None or manifest.layout != 'folders':
        raise InputError(
            f'{folder} is not an export in folders. Give a table of path and name, or a folder '
            'that --export wrote.'
        )
    rows = {path: row for row, path in enumerate(discovery.paths)}
    moved = moved_copies(manifest, find_copies(folder, manifest))
    names = [each.name for each in discovery.categories.values()]
    typed = {
        _top(place): class_name(_top(place), names) for each in moved.values() for place in each
    }
    # A folder beside one of another spelling is another class. One in its place is a respelling.
    spell = spelling(discovery, [*typed.values(), *class_folders(folder)], are_folders=True)
    edits = Edits({}, {})
    for path, places in moved.items():
        where = folder / places[0]
        try:
            if path not in rows:
                raise InputError(f'it is a copy of {path}, which is not in this result.')
            if len(tops := {_top(place) for place in places}) > 1:
                other = next(place for place in places if _top(place) != _top(places[0]))
                raise InputError(f'the same image is also {folder / other}. Keep one of them.')
            if tops == {''}:
                raise InputError('it is in no class folder. Move it into one.')
            name = edits.typed[rows[path]] = typed[_top(places[0])]
            edits.answers[rows[path]] = spell(name)
        except InputError as error:
            raise InputError(f'{where}: {error} Nothing was changed.') from None
    return edits


def take_in_moves(folder: Path) -> None:
    """Note that the moves have become answers, so that they are not read a second time."""
    manifest = read_manifest(folder)
    assert manifest is not None
    for path, places in moved_copies(manifest, find_copies(folder, manifest)).items():
        manifest.copies[path] = manifest.copies[path]._replace(places=places[:1])
    manifest.write(folder)


def deleted_copies(folder: Path) -> list[str]:
    """Return the paths of the images whose copies are no longer in an export."""
    manifest = read_manifest(folder)
    return sorted(manifest.copies.keys() - find_copies(folder, manifest).keys()) if manifest else []


def check_not_exported(folder: Path, paths: list[str]) -> None:
    """Refuse to add a result's own copies to it, which would double every image."""
    for each in (folder.resolve(), *folder.resolve().parents):
        manifest = read_manifest(each)
        if manifest and 2 * len(manifest.copies.keys() & set(paths)) > len(manifest.copies):
            raise InputError(
                f'{each} is an export of this result. Keep new images in a folder of their own, '
                'and add that. To take in what you have moved, use focus-mm correct.'
            )


def moved_copies(manifest: Manifest, found: dict[str, list[str]]) -> dict[str, list[str]]:
    """Keep the images of which a copy is in a class folder where we did not put it."""
    return {
        path: places
        for path, places in found.items()
        if not set(map(_top, places)) <= set(map(_top, manifest.copies[path].places))
    }


def _top(place: str) -> str:
    """A folder within a class folder belongs to that class, as for ImageFolder."""
    top, is_below, _ = place.partition('/')
    return top if is_below else ''
