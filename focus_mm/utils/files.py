"""Write files so that an interruption leaves the old one or the new one, never half of either."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, and rename it to ``path`` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f'.draft-{secrets.token_hex(8)}{path.suffix}')
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path, at_any_depth: bool = False) -> None:
    """Remove the drafts that a killed process left behind."""
    pattern = f'.draft-{"[0-9a-f]" * 16}*'
    for draft in folder.rglob(pattern) if at_any_depth else folder.glob(pattern):
        draft.unlink(missing_ok=True)


def write_results(file: Path, results: object) -> None:
    """Write JSON. Other results that are there get a dated name."""
    text = json.dumps(results, indent=2) + '\n'
    with atomic_path(file) as draft:
        draft.write_text(text)
        if file.exists() and file.read_text() != text:
            written = datetime.fromtimestamp(file.stat().st_mtime)
            file.rename(file.with_stem(f'{file.stem}_{written:%Y%m%d_%H%M%S_%f}'))
