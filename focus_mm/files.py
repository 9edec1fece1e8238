"""Write files so that an interruption leaves the old one or the new one, never half of either."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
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
