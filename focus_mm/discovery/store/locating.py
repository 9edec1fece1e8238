"""Find the image folders of a result again, after they or the result have moved."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from focus_mm.errors import InputError

from ..sources import size_of
from .database import Database, from_blob

Witnesses = Sequence[tuple[str, int]]
"""Some images' paths within a folder, each with its size, or with -1 if that is not known."""
NUM_WITNESSES = 12
MOST_NEIGHBOURS = 500


def locate_folders(database: Database, hints: Sequence[Path] = ()) -> list[Path]:
    """Return each image folder where it is now, or where it last was if it cannot be found.

    Args:
        database: Of the result.
        hints: Where the user says that some of them are.
    """
    results, found = database.file.parents[1].resolve(), []
    hints = [hint.resolve() for hint in hints]
    remembered = database.noted('moved_folders', {})
    for place, (last, relative) in enumerate(database.fact('folders')):
        witnesses = witnesses_of(database, place)
        usual = [Path(os.path.normpath(results / relative)), Path(remembered.get(last, last))]
        candidates = [*hints, *usual, Path(last)]
        folder = first_holding(candidates, witnesses)
        # A folder that is there but has lost its images is not looked for elsewhere.
        if folder is None and not usual[1].is_dir():
            folder = first_holding(nearby(results, usual[1]), witnesses)
        found.append(folder or usual[1])
        if folder and str(folder) != remembered.get(last, last):
            remembered[last] = str(folder)
            with suppress(InputError), database.transaction():
                database.note('moved_folders', remembered)
    for hint in set(hints) - set(found):
        raise InputError(
            f'{hint} does not hold the images of {results}, such as {witnesses[0][0]}.'
        )
    return found


def witnesses_of(database: Database, place: int) -> Witnesses:
    (count,) = database.sql.execute('SELECT max(id) + 1 FROM images').fetchone()
    query = 'SELECT name, size FROM images WHERE id >= ? AND folder = ? LIMIT 1'
    starts = {count * each // NUM_WITNESSES for each in range(NUM_WITNESSES)}
    rows = {database.sql.execute(query, [start, place]).fetchone() for start in starts}
    return sorted((from_blob(name), size) for name, size in filter(None, rows))


def first_holding(candidates: Iterable[Path], witnesses: Witnesses) -> Path | None:
    return next((folder for folder in candidates if holds(folder, witnesses)), None)


def holds(folder: Path, witnesses: Witnesses) -> bool:
    sizes = [(size_of(folder / name), size) for name, size in witnesses]
    return 2 * sum(0 <= now == (now if size < 0 else size) for now, size in sizes) > len(sizes)


def nearby(results: Path, last: Path) -> Iterator[Path]:
    """Yield the folders beside the results, the images' last place and the working folder."""
    for parent in dict.fromkeys([last.parent, results.parent, Path.cwd()]):
        yield parent
        children = list(islice(_subfolders(parent), MOST_NEIGHBOURS))
        yield from children
        yield from (child / last.name for child in children)


def _subfolders(parent: Path) -> Iterator[Path]:
    with suppress(OSError), os.scandir(parent) as entries:
        yield from (Path(entry) for entry in entries if entry.is_dir())
