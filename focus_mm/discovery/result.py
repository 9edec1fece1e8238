"""A result that lasts: it can be opened, corrected, added to and exported."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from focus_mm.errors import InputError, counted, name_some
from focus_mm.utils.files import atomic_path, check_writable
from focus_mm.utils.locks import sole_use

from . import changes
from .adding import find_new_images, with_images
from .discovery import Discovery
from .edits import read_answers, read_edits
from .encoders import Arithmetic
from .exports import check_apart, check_not_exported, export_clusters, read_moves, take_in_moves
from .joining import embed_like
from .records import JUNK
from .rerun import carry_over, check_same_images
from .sorting import sort
from .sources import Inputs, skipped_rows
from .store import saving
from .store.database import Database, create_database, database_file
from .store.editions import remember_edition
from .store.locating import locate_folders
from .store.takeover import is_of_0_2, read_0_2
from .store.views import adopt_views, shown_revision, write_views

PATIENCE = 5
"""Seconds to wait for a short change by another process, before this one is refused."""


class Result:
    """A results folder. Each change is saved at once, whole or not at all, and can be undone.

    ``correct``, ``add``, ``sort_again`` and ``undo`` also write ``clusters.csv`` and the other
    views. After the quick changes, from ``move`` to ``discard``, call ``write_views``.

    Args:
        folder: Written by ``discover``, of this release or an earlier one.
        images: Where the images are now, if they have moved and are not found by themselves.

    Attributes:
        set_aside: The new names of any views that the user had changed, and that were rewritten.

    Example:
        >>> from focus_mm.apis import DiscoveryInferencer, Result, save_discovery
        >>> save_discovery(DiscoveryInferencer()('sketches'), 'results')
        >>> with Result('results') as result:
        ...     result.correct({'star_0.png': 'star', 'circle_0.png': 'circle'})
        ...     sum(row['name'] == 'star' for row in result.discovery)
        2
        12
    """

    def __init__(self, folder: str | Path, images: str | Path | Iterable[str | Path] = ()) -> None:
        self.folder = Path(folder)
        self.set_aside: list[Path] = []
        self._hints = list(map(Path, [images] if isinstance(images, str | Path) else images))
        self._is_held = False
        self._loaded: tuple[int, Discovery] | None = None
        if not database_file(self.folder).exists():
            if not is_of_0_2(self.folder):
                raise InputError(f'{folder} holds no result. Give the --out of focus-mm discover.')
            with sole_use(self.folder, PATIENCE):
                create_result(self.folder, read_0_2(self.folder, self._hints), adopts_views=True)
        self._database = Database(database_file(self.folder))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def revision(self) -> int:
        """Rises with every change, by this process or another."""
        return self._database.revision

    @property
    def discovery(self) -> Discovery:
        """The present state. It is read again only if another process has changed it."""
        if self._loaded is None or self._loaded[0] != self.revision:
            folders = locate_folders(self._database, self._hints)
            with self._database.transaction('DEFERRED'):
                self._loaded = self.revision, saving.load(self._database, folders)
        return self._loaded[1]

    @property
    def last_change(self) -> str | None:
        """What ``undo`` would take back."""
        return self._database.last_step()

    def correct(self, edits: str | Path | Mapping[str, str]) -> int:
        """Take answers, and sort the other images again in their light.

        Args:
            edits: A table of ``path`` and ``name``, an edited ``clusters.csv``, an export that was
                rearranged, or a mapping from paths to names.

        Returns:
            The number of answers.
        """
        with self.held():
            is_export = not isinstance(edits, Mapping) and Path(edits).is_dir()
            if isinstance(edits, Mapping):
                given = read_answers(edits, self.discovery)
            elif is_export:
                given = read_moves(Path(edits), self.discovery)
            else:
                given = read_edits(Path(edits), self.discovery, self._database)
            if given.answers:
                summary = counted(len(given.answers), 'correction')
                self._change(summary, lambda now: sort(changes.corrected(now, given, is_export)))
            if is_export:
                take_in_moves(Path(str(edits)))
            self.write_views()
        return len(given.answers)

    def add(self, images: Inputs, device: Any = None, amp: bool | None = None) -> int:
        """Let new images join the categories or open novel ones, and return how many there were.

        Args:
            images: A folder, or a list of files. Those that the result has are passed over.
            device: As for ``DiscoveryInferencer``.
            amp: The same.
        """
        with self.held():
            now = self._relocated_to(images)
            if isinstance(images, str | Path):
                check_not_exported(Path(images), now.paths)
            new, unusable = find_new_images(now, images)
            files = [new.file(row) for row in range(len(new.names))]
            if files:
                arithmetic = Arithmetic(None if device is None else str(device), amp)
                vectors, unreadable, _ = embed_like(now.joint, files, arithmetic)
                unusable |= {files[row]: why for row, why in unreadable.items()}
                if len(unreadable) == len(files) and not isinstance(images, str | Path):
                    raise InputError(f'Cannot read {files[0]}: {unreadable[0]}. Nothing was added.')
                if (rows := np.flatnonzero(vectors.any(axis=1))).size:
                    now = with_images(now, new.select(rows), vectors[rows])
            skipped = dict(now.skipped) | dict(skipped_rows(now.root, unusable.items()))
            count = len(now) - len(self.discovery)
            for path in now.paths[len(self.discovery) :]:
                skipped.pop(path, None)
            if count or skipped != dict(now.skipped):
                changed = replace(now, images=replace(now.images), skipped=list(skipped.items()))
                self._change(counted(count, 'added image'), lambda _: changed)
            self.write_views()
        return count

    def sort_again(self, with_views: bool = True) -> None:
        """Decide again for every image that has no answer."""
        with self.held():
            self._change('sorting again', sort)
            if with_views:
                self.write_views()

    def undo(self, with_views: bool = True) -> str | None:
        """Take back the last change, and say what that was. The first sorting cannot be undone."""
        with self.held():
            is_current = self._loaded is not None and self._loaded[0] == self.revision
            summary, rows = self._database.undo()
            if self._loaded and is_current and rows is not None:
                self._loaded = self.revision, saving.reload(self._database, self._loaded[1], rows)
            if with_views:
                self.write_views()
        return summary

    def export(self, folder: str | Path, layout: str | None = None) -> list[str]:
        """Do as ``export_clusters`` does."""
        check_apart(Path(folder), self.folder)
        return export_clusters(self.discovery, folder, layout)

    def move(self, rows: Sequence[int], name: str | None, speaks_for_all: bool = False) -> None:
        """Answer that these images have this name, without sorting the others again.

        Args:
            rows: Of ``discovery``.
            name: A category's, a new one, or None for a new novel cluster.
            speaks_for_all: The images were asked about, not picked out. A typical one then names
                its whole cluster.
        """
        summary = f'moving {counted(len(rows), "image")} to {name or "a new cluster"}'
        self._change(summary, lambda now: changes.moved(now, rows, name, speaks_for_all))

    def confirm(self, rows: Sequence[int]) -> None:
        """Answer that these images are right where they are."""
        summary = f'confirming {counted(len(rows), "image")}'
        self._change(summary, lambda now: changes.confirmed(now, rows))

    def rename(self, label: int, name: str) -> None:
        """Give a category this name. If another has it, the two are merged.

        Its typical images become answers. Sorting again may still move the doubtful ones.
        """
        summary = f'renaming {self._name_of(label)} to {name}'
        self._change(summary, lambda now: changes.renamed(now, label, name))

    def merge(self, labels: Sequence[int], into: int) -> None:
        """Move all the images of some categories into another, and hold them as ``rename`` does."""
        leaving = name_some([self._name_of(label) for label in labels])
        summary = f'merging {leaving} into {self._name_of(into)}'
        self._change(summary, lambda now: changes.merged(now, labels, into))

    def split(self, label: int) -> None:
        """Part a category in two by likeness. The half with fewer answers becomes novel."""
        self._change(f'splitting {self._name_of(label)}', lambda now: changes.parted(now, label))

    def discard(self, rows: Sequence[int]) -> None:
        """Name images ``junk``. No file is deleted, and no other image follows them."""
        self.move(rows, JUNK)

    def replace_with(self, new: Discovery) -> None:
        """Take a new run on the same images, keeping the ids and the answers."""
        with self.held():
            check_same_images(new.images, self.discovery, self.folder)
            carried, absent = carry_over(new, self.discovery, self._database.fact('absent', {}))
            self._change('a new run', lambda _: carried, absent=absent)
            self.write_views()

    def write_views(self) -> None:
        """Bring ``clusters.csv``, the report and the other files up to date."""
        with self.held():
            saving.remove_unused_arrays(self._database)
            self.set_aside += write_views(self._database, self.discovery, self.revision)

    def write_views_of(self, discovery: Discovery, revision: int) -> None:
        """Write the views of a state that was read before, while changes go on in another thread.

        Nothing is written if the views are of that revision already, or if it is not the last.
        """
        with closing(Database(self._database.file)) as database:
            if shown_revision(database) != revision:
                self.set_aside += write_views(database, discovery, revision)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other processes from changing the result."""
        if self._is_held:
            yield
            return
        check_writable(self.folder)
        with sole_use(self.folder, PATIENCE):
            self._is_held = True
            try:
                yield
            finally:
                self._is_held = False

    def _change(
        self, summary: str, make: Callable[[Discovery], Discovery], **facts: object
    ) -> None:
        with self.held():
            changed = make(now := self.discovery)
            with self._database.step(summary):
                saving.save(self._database, changed, now)
                self._database.set_facts(**facts)
            self._loaded = self.revision, changed

    def _name_of(self, label: int) -> str:
        category = self.discovery.categories.get(label)
        return category.name if category else f'cluster {label}'

    def _relocated_to(self, images: Inputs) -> Discovery:
        """A folder to add may be the first one in a new place, with more images in it."""
        if isinstance(images, str | Path) and not self.discovery.root.is_dir():
            self._hints.append(Path(images))
            try:
                self._loaded = None
                return self.discovery
            except InputError:
                self._hints.pop()
        return self.discovery


def create_result(folder: Path, discovery: Discovery, adopts_views: bool = False) -> None:
    """Write the database of a new result. It appears whole, or not at all."""
    with atomic_path(database_file(folder)) as draft:
        create_database(draft)
        with closing(Database(draft)) as database, database.transaction():
            saving.save(database, discovery, None)
            if adopts_views:
                adopt_views(database)
                remember_edition(database, discovery)
