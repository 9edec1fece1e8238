"""Take over a results folder of release 0.2.0, which held only its four views."""

import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from focus_mm.errors import InputError
from focus_mm.utils.spreadsheets import cell_to_path, read_columns, restorer

from ..answers import with_answers
from ..discovery import Discovery
from ..records import Category, Images, Joint, Knowledge, Member
from ..sorting import anchor_known
from ..sources import size_of
from .locating import NUM_WITNESSES, first_holding, nearby

_ARRAYS = {'format', 'model', 'paths', 'embeddings'}
_NOVEL_NAME = re.compile(r'(novel|cluster)_(\d+)')


def is_of_0_2(folder: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(folder / 'embeddings.npz') as file:
        names = {name.removesuffix('.npy') for name in file.namelist()}
        return names == _ARRAYS and (folder / 'clusters.csv').is_file()
    return False


def read_0_2(folder: Path, hints: Sequence[Path]) -> Discovery:
    """Read the rows as they stand. A name that differs from its cluster's is the user's answer."""
    with np.load(folder / 'embeddings.npz') as stored:
        paths, embeddings = stored['paths'].tolist(), stored['embeddings']
        model = str(stored['model'])
    table, restore = folder / 'clusters.csv', restorer(paths)
    records = read_columns(table, ['path', 'cluster', 'name', 'status', 'confidence'])
    by_path = {restore(cell_to_path(each.cells['path'])): each.cells for each in records}
    try:
        cells = [by_path[path] for path in paths]
        labels = np.array([int(each['cluster']) for each in cells])
        confidence = np.array([float(each['confidence'].replace(',', '.')) for each in cells])
    except (KeyError, ValueError) as error:
        raise InputError(
            f'{table} no longer fits embeddings.npz (at {error}). Run discover into a new folder, '
            'and give the table to correct there.'
        ) from error

    categories = {}
    for label in np.unique(labels).tolist():
        own = Counter(
            (cells[row]['name'], cells[row]['status']) for row in np.flatnonzero(labels == label)
        )
        name, status = own.most_common(1)[0][0]
        if status != 'known' and not _NOVEL_NAME.fullmatch(name):
            name = f'cluster_{label}'
        categories[label] = Category(name, status == 'known')
    answers = {
        row: each['name']
        for row, each in enumerate(cells)
        if each['name'] and each['name'] != categories[labels[row]].name
    }
    witnesses = [(path, -1) for path in paths[:: max(1, len(paths) // NUM_WITNESSES)]]
    results = folder.resolve()
    root = first_holding(
        [*(each.resolve() for each in hints), *nearby(results, results)], witnesses
    )
    root = root or results.parent / 'images'
    skipped = []
    with suppress(InputError):
        listed = read_columns(folder / 'skipped.csv', ['path', 'reason'])
        skipped = [(cell_to_path(each.cells['path']), each.cells['reason']) for each in listed]
    sizes = np.array([size_of(root / path) for path in paths])
    discovery = Discovery(
        Images([root], np.zeros(len(paths), np.int64), paths, sizes),
        embeddings,
        Joint((Member(model, '', embeddings.shape[1], 1.0, 1.0, False),), None),
        Knowledge(),
        categories,
        labels,
        confidence,
        holds=np.zeros(len(paths), np.int64),
        clusters=labels.copy(),
        skipped=skipped,
        next_id=int(labels.max()) + 1,
    )
    discovery = anchor_known(discovery)
    discovery = with_answers(discovery, answers, are_moves=True) if answers else discovery
    return replace(discovery, questions=np.argsort(confidence)[:1000].tolist())
