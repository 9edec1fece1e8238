"""Write the files that show a result: tables, a summary, the embeddings and the report."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import numpy as np

from focus_mm.errors import InputError
from focus_mm.utils.digests import digest_file, digest_value
from focus_mm.utils.files import atomic_path, numbered, remove_drafts
from focus_mm.utils.locks import sole_use
from focus_mm.utils.spreadsheets import as_text, path_to_cell, write_table

from ..discovery import Discovery
from ..records import Hold
from ..verdict import summarise
from .database import Database
from .editions import remember_edition
from .report import render_report

COLUMNS = 'path', 'cluster', 'name', 'status', 'confidence', 'suggestion'
VIEWS = (
    *('clusters.csv', 'questions.csv', 'skipped.csv'),
    *('summary.json', 'embeddings.npz', 'report.html'),
)
EMBEDDINGS_FORMAT = 1
PATIENCE = 600
"""Seconds to wait for an open review page, which writes the views in the background."""


def refuse_foreign_files(folder: Path) -> None:
    """Refuse a folder that is not a result, if a result would replace a file of it."""
    for name in VIEWS:
        if (folder / name).exists() or (folder / name).is_symlink():
            raise InputError(
                f'{folder / name} was not written by focus-mm, and would be replaced. Move it '
                'away, or choose another folder for the results.'
            )


def adopt_views(database: Database) -> None:
    """Count as ours the files of release 0.2.0, but for the table, which may hold edits."""
    for name in ('skipped.csv', 'embeddings.npz', 'report.html'):
        if (file := database.file.parents[1] / name).exists():
            database.note(f'digests of {name}', [digest_file(file)])


def shown_revision(database: Database) -> int | None:
    """Return the revision of which the views were last written in full."""
    return database.noted('shown_revision')


def write_views(database: Database, discovery: Discovery, revision: int) -> list[Path]:
    """Write every view. One that the user has changed gets a dated name, which is returned.

    The result need not be held. If it has gone past ``revision``, nothing is written.
    """
    with sole_use(database.file.parent, PATIENCE):
        arrays = database.fact('arrays')[1:]
        if database.revision != revision:
            return []
        kept = _write(database, discovery, arrays)
        database.note('shown_revision', revision)
    return kept


def _write(database: Database, discovery: Discovery, arrays: list[str]) -> list[Path]:
    folder, kept = database.file.parents[1], list[Path]()
    remove_drafts(folder)

    @contextmanager
    def replacing(name: str) -> Iterator[Path]:
        file, ours = folder / name, database.noted(f'digests of {name}', [])
        with atomic_path(file) as draft:
            yield draft
            if file.exists() and digest_file(file) not in ours:
                dated = file.with_stem(f'{file.stem}_yours_{datetime.now():%Y%m%d_%H%M%S}')
                kept.append(file.rename(next(n for n in numbered(dated) if not n.exists())))
            # The last one too, in case of a kill before the draft takes its place.
            database.note(f'digests of {name}', [*ours[-1:], digest_file(draft)])

    def cell(path: str) -> str:
        return path_to_cell(path, discovery.root, folder)

    remember_edition(database, discovery)
    with replacing('clusters.csv') as draft:
        write_table(draft, COLUMNS, _rows(discovery, cell))
    with replacing('questions.csv') as draft:
        asked = (row for row in discovery.questions if discovery.holds[row] <= Hold.ANCHOR)
        write_table(draft, ['path', 'name'], ([cell(discovery.paths[row]), ''] for row in asked))
    with replacing('skipped.csv') as draft:
        skipped = ([cell(path), as_text(reason)] for path, reason in discovery.skipped)
        write_table(draft, ['path', 'reason'], skipped)
    with replacing('summary.json') as draft:
        draft.write_text(json.dumps(summarise(discovery), indent=2) + '\n')
    content = [arrays, digest_value(discovery.paths)]
    if database.noted('embeddings') != content or not (folder / 'embeddings.npz').exists():
        with replacing('embeddings.npz') as draft:
            np.savez(
                draft,
                format=EMBEDDINGS_FORMAT,
                model=discovery.model,
                paths=discovery.paths,
                embeddings=discovery.embeddings,
            )
        database.note('embeddings', content)
    with replacing('report.html') as draft:
        render_report(draft, database, discovery)
    return kept


def _rows(discovery: Discovery, cell: Callable[[str], str]) -> Iterator[list[object]]:
    cells = {
        label: (as_text(each.name), each.status, as_text(each.suggestion))
        for label, each in discovery.categories.items()
    }
    confidence = discovery.confidence.astype(float).round(4).tolist()
    for path, label, chance in zip(
        discovery.paths, discovery.labels.tolist(), confidence, strict=True
    ):
        name, status, suggestion = cells[label]
        yield [cell(path), label, name, status, chance, suggestion]
