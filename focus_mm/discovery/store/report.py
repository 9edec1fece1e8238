"""Hand a result to the report, keeping its thumbnails for when the images are slow or away."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from focus_mm.datasets.images import read_image
from focus_mm.visualization import ClusterInfo, make_thumbnails, write_report

from ..discovery import Discovery
from ..verdict import judge
from .database import Database

MAX_THUMBNAILS = 20_000


def render_report(file: Path, database: Database, discovery: Discovery) -> None:
    def thumbnails(rows: Sequence[int], side: int) -> list[str | None]:
        # An image is known by its embedding, which changes if it is edited.
        keys = {
            row: f'{side} {hashlib.sha256(discovery.embeddings[row].data).hexdigest()[:32]}'
            for row in rows
        }
        query = 'SELECT content FROM thumbnails WHERE id = ?'
        found = {row: database.sql.execute(query, [key]).fetchone() for row, key in keys.items()}
        missing = [row for row in rows if found[row] is None]

        def load(row: int) -> Image.Image:
            return read_image(discovery.images.file(row), side, discovery.joint.levels)

        made = dict(zip(missing, make_thumbnails(missing, side, load), strict=True))
        with database.transaction():
            fresh = ((keys[row], content) for row, content in made.items() if content)
            database.sql.executemany('INSERT OR REPLACE INTO thumbnails VALUES (?, ?)', fresh)
            database.sql.execute(
                'DELETE FROM thumbnails WHERE rowid <= (SELECT max(rowid) FROM thumbnails) - ?',
                [MAX_THUMBNAILS],
            )
        return [made[row] if row in made else found[row][0] for row in rows]

    # A report is often passed on, so it does not say where anything lies.
    shares = (f'{Path(each.name).name} ({each.share:.0%})' for each in discovery.joint.used)
    verdict = judge(discovery)
    write_report(
        file,
        paths=discovery.paths,
        embeddings=discovery.embeddings,
        labels=discovery.labels,
        confidence=discovery.confidence,
        clusters={
            label: ClusterInfo(each.name, each.status, each.nearest, each.suggestion)
            for label, each in discovery.categories.items()
        },
        thumbnails=thumbnails,
        facts={'Folder': discovery.root.name, 'Encoders': ', '.join(shares)},
        verdict=verdict,
        search=discovery.search,
        skipped=discovery.skipped,
    )
