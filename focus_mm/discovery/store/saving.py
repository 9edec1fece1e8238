"""Write a discovery into the database, and read it back."""

import hashlib
import json
import os
import secrets
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from focus_mm.clustering import CountSearch, Groundwork
from focus_mm.datasets.images import Levels
from focus_mm.errors import InputError
from focus_mm.utils.files import atomic_path

from ..discovery import Discovery
from ..encoders import Named
from ..records import Category, Images, Joint, Knowledge, Member, path_from
from .database import Database, from_blob, to_blob

_DECISIONS = 'labels', 'confidence', 'holds', 'clusters'
ROWS_PER_FILE = 20_000
"""Embeddings are stored in pieces, so that adding images rewrites only the last."""


def save(database: Database, discovery: Discovery, stored: Discovery | None) -> None:
    """Write what differs from the ``stored`` discovery, if there is one. Call it in a step."""
    images = discovery.images
    if stored is not None and stored.images is images and stored.groundwork is discovery.groundwork:
        differs = np.zeros(len(discovery), bool)
        for name in _DECISIONS:
            if (column := getattr(discovery, name)) is not getattr(stored, name):
                differs |= column != getattr(stored, name)
        rows = np.flatnonzero(differs)
    else:
        rows = np.arange(len(discovery))
        database.sql.execute('DELETE FROM images WHERE id >= ?', [len(discovery)])
        _save_inputs(database, discovery)
    names = (to_blob(images.names[row]) for row in rows.tolist())
    columns = (getattr(discovery, name)[rows].tolist() for name in _DECISIONS)
    places = images.folder_of[rows].tolist(), names, images.sizes[rows].tolist()
    database.put('images', zip(rows.tolist(), *places, *columns, strict=True))

    before = {} if stored is None else stored.categories
    gone = [[label] for label in before.keys() - discovery.categories.keys()]
    database.sql.executemany('DELETE FROM categories WHERE id = ?', gone)
    changed = (
        (label, to_blob(each.name), each.is_known, to_blob(each.nearest), to_blob(each.suggestion))
        for label, each in discovery.categories.items()
        if before.get(label) != each
    )
    database.put('categories', changed)
    # A note, so that an id is not given out again after an undoing.
    database.note('next_id', max(discovery.next_id, database.noted('next_id', 0)))
    if stored is None or stored.questions is not discovery.questions:
        database.set_facts(questions=discovery.questions)


def _save_inputs(database: Database, discovery: Discovery) -> None:
    """The arrays go into files beside the database, which are never changed afterwards."""
    state, knowledge = database.file.parent, discovery.knowledge
    pieces = np.split(discovery.embeddings, range(ROWS_PER_FILE, len(discovery), ROWS_PER_FILE))
    sets = dict(examples=knowledge.examples, classes=knowledge.classes, words=knowledge.words)
    vectors = {name: each.vectors for name, each in sets.items()}
    if discovery.joint.adapter is not None:
        vectors['adapter'] = discovery.joint.adapter
    if discovery.groundwork:
        vectors |= discovery.groundwork._asdict()
    results = state.parent.resolve()
    database.set_facts(
        # So that undoing knows of other inputs, even if only a file's name differs.
        inputs=secrets.token_hex(8),
        arrays=[_write_arrays(state, **vectors, rarity=knowledge.rarity)]
        + [_write_arrays(state, embeddings=piece) for piece in pieces],
        names={name: each.names for name, each in sets.items()},
        joint=[discovery.joint.members, discovery.joint.levels],
        # Each in full and from the results, of which one may still hold after a move.
        folders=[[str(each), path_from(results, each)] for each in discovery.images.folders],
        search=discovery.search and asdict(discovery.search),
        skipped=discovery.skipped,
    )


def load(database: Database, folders: list[Path]) -> Discovery:
    """Read the discovery, whose images are now in ``folders``."""
    rows = database.sql.execute('SELECT * FROM images ORDER BY id').fetchall()
    _, folder_of, names, sizes, labels, confidence, holds, clusters = zip(*rows, strict=True)
    search = database.fact('search')
    arrays = _read_arrays(database.file.parent, database.fact('arrays')[0])
    return Discovery(
        Images(folders, np.array(folder_of), list(map(from_blob, names)), np.array(sizes)),
        _load_embeddings(database, len(rows)),
        replace(_load_joint(database), adapter=arrays.get('adapter')),
        _load_knowledge(database, arrays),
        _load_categories(database),
        np.array(labels),
        np.array(confidence, float),
        np.array(holds, np.int8),
        np.array(clusters),
        questions=database.fact('questions'),
        search=search and CountSearch(**{key: _frozen(each) for key, each in search.items()}),
        skipped=[(path, reason) for path, reason in database.fact('skipped')],
        next_id=database.noted('next_id'),
        groundwork=_load_groundwork(arrays),
    )


def reload(database: Database, stored: Discovery, rows: list[int]) -> Discovery:
    """Read again the categories and the decisions about some rows, when nothing else differs."""
    query = 'SELECT id, category, confidence, hold, cluster FROM images WHERE id IN '
    found = database.sql.execute(f'{query} (SELECT value FROM json_each(?))', [json.dumps(rows)])
    table = np.array(found.fetchall(), float).reshape(-1, 1 + len(_DECISIONS))
    decisions = {name: getattr(stored, name).copy() for name in _DECISIONS}
    for column, values in zip(decisions.values(), table.T[1:], strict=True):
        column[table[:, 0].astype(int)] = values
    categories, questions = _load_categories(database), database.fact('questions')
    return replace(stored, **decisions, categories=categories, questions=questions)


def _load_categories(database: Database) -> dict[int, Category]:
    rows = database.sql.execute('SELECT * FROM categories ORDER BY id')
    return {
        label: Category(from_blob(name), bool(is_known), near and from_blob(near), from_blob(words))
        for label, name, is_known, near, words in rows
    }


def _load_joint(database: Database) -> Joint:
    members, levels = database.fact('joint')
    return Joint(tuple(Member(*each) for each in members), levels and Levels(*levels))


def _load_knowledge(database: Database, arrays: dict[str, np.ndarray]) -> Knowledge:
    sets = {name: Named(names, arrays[name]) for name, names in database.fact('names').items()}
    return Knowledge(**sets, rarity=arrays['rarity'])


def _load_groundwork(arrays: dict[str, np.ndarray]) -> Groundwork | None:
    if not arrays.keys() >= set(Groundwork._fields):
        return None
    return Groundwork(*(arrays[name] for name in Groundwork._fields))


def _load_embeddings(database: Database, num_images: int) -> np.ndarray:
    width = sum(member.width for member in _load_joint(database).members)
    embeddings = np.empty((num_images, width), np.float32)
    for place, name in enumerate(database.fact('arrays')[1:]):
        piece = _read_arrays(database.file.parent, name)['embeddings']
        embeddings[place * ROWS_PER_FILE :][: len(piece)] = piece
    return embeddings


def remove_unused_arrays(database: Database) -> None:
    """Delete the arrays that neither the result nor a step that can be undone refers to."""
    earlier = database.sql.execute("SELECT value FROM old_facts WHERE id = 'arrays' AND existed")
    used = {*database.fact('arrays'), *(name for (each,) in earlier for name in json.loads(each))}
    for file in database.file.parent.glob('*.npz'):
        if file.name not in used:
            file.unlink()


def _write_arrays(folder: Path, **arrays: np.ndarray) -> str:
    """Name the file by its content, so that what is unchanged is not written again."""
    digest = hashlib.sha256()
    for array in arrays.values():
        digest.update(np.ascontiguousarray(array).data if array.size else b'-')
    file = folder / f'{digest.hexdigest()[:24]}.npz'
    if not file.exists():
        with atomic_path(file) as draft, draft.open('wb') as stream:
            np.savez(stream, **arrays)  # type: ignore[arg-type]
            stream.flush()
            # The database is about to refer to it, also after a power cut.
            os.fsync(stream.fileno())
    return file.name


def _read_arrays(folder: Path, name: str) -> dict[str, np.ndarray]:
    try:
        with (folder / Path(name).name).open('rb') as stream, np.load(stream) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f'{folder / name} is missing or damaged. Restore it from a backup. Or run discover '
            'into a new folder, with the clusters.csv of this one as --labelled.'
        ) from error


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
