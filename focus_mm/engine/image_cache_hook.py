"""Decode each training image once a run, or less."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mmengine.dist import barrier
from mmengine.hooks import Hook
from mmengine.runner import Runner
from tqdm import tqdm

from focus_mm.cache.file_cache import FileCache, cache_root
from focus_mm.datasets.views import Views
from focus_mm.registry import HOOKS
from focus_mm.utils.files import atomic_path
from focus_mm.utils.threads import map_ahead

from .fingerprints import pixel_fingerprint


@dataclass(frozen=True)
class ImageStore(FileCache):
    """A cache in front of ``decode``. What it lacks, or holds damaged, is decoded."""

    decode: Callable[[str], np.ndarray]

    def read(self, image: str) -> np.ndarray:
        pixels = self.load(image)
        return self.decode(image) if pixels is None else pixels

    def load(self, image: str) -> np.ndarray | None:
        with suppress(OSError, ValueError, EOFError):
            return np.load(self.file(image))
        return None

    def write(self, image: str, pixels: np.ndarray) -> None:
        with atomic_path(self.file(image)) as draft, draft.open('wb') as stream:
            np.save(stream, pixels)


@HOOKS.register_module()
class ImageCacheHook(Hook):
    """Decode and shrink the training images before the first step, and keep their pixels.

    The views are those of an uncached run. An unreadable image stops the run at its start.

    Args:
        folder: By default ``$FOCUS_MM_CACHE``, or else the user's cache folder.
        max_gib: The folder's limit. The images that do not fit are decoded in each epoch.
    """

    # After TokenCacheHook, which leaves nothing to decode.
    priority = 'BELOW_NORMAL'

    def __init__(self, folder: str | None = None, max_gib: float = 10) -> None:
        self.folder = Path(folder or cache_root()) / 'images'
        self.max_bytes = max_gib * 2**30

    def before_train(self, runner: Runner) -> None:
        dataset = runner.train_dataloader.dataset
        views, *_ = getattr(getattr(dataset, 'pipeline', None), 'transforms', None) or [None]
        if not isinstance(views, Views) or getattr(dataset, 'read_tokens', None):
            return
        store = ImageStore(self.folder, pixel_fingerprint([views]), views.decode)
        images = [dataset.get_data_info(index)['img_path'] for index in range(len(dataset))]
        spare = self._make_room(store, images) / runner.world_size
        own_share = images[runner.rank :: runner.world_size]

        def fetch(image: str) -> tuple[np.ndarray, bool]:
            pixels = store.load(image)
            return (views.decode(image), False) if pixels is None else (pixels, True)

        progress = tqdm(own_share, 'Decoding', unit='image', disable=None, delay=1)
        for image, (pixels, is_kept) in zip(progress, map_ahead(fetch, own_share), strict=True):
            spare -= pixels.nbytes
            if is_kept:
                store.file(image).touch()
            elif spare >= 0:
                store.write(image, pixels)
        barrier()
        views.read = store.read

    def _make_room(self, store: ImageStore, images: list[str]) -> float:
        """Return the bytes that these images may take, judging their size by a sample."""
        sample = images[:: max(1, len(images) // 16)]
        wanted = 1.2 * len(images) * np.mean([store.read(image).nbytes for image in sample])
        files = {store.file(image) for image in images}
        room = store.make_room(files, wanted, self.max_bytes)
        # Where not all fit, ask for as much as does.
        return room if room >= wanted else store.make_room(files, room, self.max_bytes)
