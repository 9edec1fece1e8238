"""Remember what ``clusters.csv`` said, so that an edited copy shows which rows the user changed.

A copy may be older than the result. Its untouched rows then differ too, and are no answers.
"""

import hashlib
import io
import json
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..discovery import Discovery
from .database import Database

MAX_EDITIONS = 100
MAX_BYTES = 200 * 2**20


class Edition(NamedTuple):
    """One writing of the table: each path's cluster and confidence, and each cluster's name."""

    rows: dict[int, tuple[int, float]]
    """By the ``path_key`` of the path."""
    names: dict[int, str]


def path_key(path: str) -> int:
    content = path.encode(errors='surrogateescape')
    return zlib.crc32(content) << 31 ^ zlib.crc32(content[::-1])


def remember_edition(database: Database, discovery: Discovery) -> None:
    names = json.dumps({label: each.name for label, each in discovery.categories.items()})
    chances = (10_000 * discovery.confidence.astype(float).round(4)).round().astype(np.int16)
    keys = np.array(list(map(path_key, discovery.paths)), np.int64)
    labels = discovery.labels.astype(np.int32)
    digest = hashlib.sha256(
        b''.join(each.tobytes() for each in (keys, labels, chances)) + names.encode()
    ).digest()
    np.savez(content := io.BytesIO(), keys=keys, labels=labels, chances=chances, names=names)
    kept = np.clip(MAX_BYTES // content.tell(), 3, MAX_EDITIONS)
    with database.transaction():
        database.sql.execute('DELETE FROM editions WHERE digest = ?', [digest])
        database.sql.execute(
            'INSERT INTO editions VALUES (NULL, ?, ?)', [digest, content.getvalue()]
        )
        database.sql.execute(
            'DELETE FROM editions '
            'WHERE id NOT IN (SELECT id FROM editions ORDER BY id DESC LIMIT ?)',
            [int(kept)],
        )


def editions(database: Database) -> Iterator[Edition]:
    """Yield them from the newest back."""
    for (content,) in database.sql.execute('SELECT content FROM editions ORDER BY id DESC'):
        with np.load(io.BytesIO(content)) as stored:
            rows = zip(
                stored['labels'].tolist(), (stored['chances'] / 10_000).tolist(), strict=True
            )
            names = {int(label): name for label, name in json.loads(str(stored['names'])).items()}
            yield Edition(dict(zip(stored['keys'].tolist(), rows, strict=True)), names)
