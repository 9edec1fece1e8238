"""A bounded folder of files computed from images, which many runs may share."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path


def cache_root() -> Path:
    return Path(os.environ.get('FOCUS_MM_CACHE') or user_cache_path('focus_mm'))


@dataclass(frozen=True)
class FileCache:
    """Files by image and view seed. A changed image, or another ``recipe``, is another file.

    Args:
        folder: Shared by all recipes and runs.
        recipe: A digest of all that decides a file's content, apart from the image.
    """

    folder: Path
    recipe: str

    def file(self, image: str | Path, seed: int = 0) -> Path:
        state = os.stat(image)  # noqa: PTH116 (this runs for each view, and a Path costs as much)
        # The change time catches an edit that keeps the size and restores the modification time.
        times = state.st_mtime_ns, state.st_ctime_ns
        key = ascii((os.path.realpath(image), state.st_size, times, seed))
        return self.folder / f'{self.recipe}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.bin'

    @contextmanager
    def lease(self) -> Iterator[None]:
        """Keep other runs from deleting this recipe's files. A kill ends the lease too."""
        path = self.folder / f'{self.recipe}-{secrets.token_hex(8)}.lease'
        try:
            with FileLock(path):
                yield
        finally:
            path.unlink(missing_ok=True)

    def make_room(self, own: Collection[Path], own_bytes: float, max_bytes: float) -> float:
        """Delete the least recently used files until ``own`` fits. Return the bytes it may take.

        Args:
            own: The files that the caller will use, whether or not they are there yet.
            own_bytes: Their size, once all are. If that cannot fit, nothing is deleted.
            max_bytes: The folder's limit. It also takes at most half of what the disk has for it.
        """
        try:
            # Private, since what it holds shows the images.
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError:
            return 0
        if not (max_bytes > 0 and os.access(self.folder, os.W_OK)):
            return 0
        leased, states = self._leased_recipes(), dict(self._states())
        used = sum(state.st_size for state in states.values())
        spare = min(max_bytes, (used + shutil.disk_usage(self.folder).free) / 2)
        idle = []
        for file, state in states.items():
            if file in own:
                continue
            if file.name.startswith(leased):
                spare -= state.st_size
            else:
                idle.append(file)
        if spare < own_bytes:
            return spare
        # Newest first: a draft that is being written stays, and one that a kill left ages out.
        for file in sorted(idle, key=lambda file: -states[file].st_mtime):
            spare -= states[file].st_size
            if spare < own_bytes:
                file.unlink(missing_ok=True)
        return own_bytes

    def _states(self) -> Iterator[tuple[Path, os.stat_result]]:
        for file in self.folder.iterdir():
            # Another run may be renaming or deleting it.
            with suppress(FileNotFoundError):
                if file.suffix != '.lease':
                    yield file, file.stat()

    def _leased_recipes(self) -> tuple[str, ...]:
        recipes = []
        for path in self.folder.glob('*.lease'):
            try:
                with FileLock(path, blocking=False):
                    pass
            except Timeout:
                recipes.append(path.name.partition('-')[0])
            else:
                path.unlink(missing_ok=True)
        return tuple(recipes)
