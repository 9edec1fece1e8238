"""Decode each training image once a run, or less."""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import Runner
from tqdm import tqdm

from focus_mm.cache.file_cache import FileCache, cache_root
from focus_mm.datasets.view_dataset import Record, ViewDataset
from focus_mm.datasets.views import Views
from focus_mm.registry import HOOKS
from focus_mm.utils.processes import from_all_processes, share_in_folder
from focus_mm.utils.workers import map_ahead

from ..fingerprints import pixel_fingerprint


@dataclass(frozen=True)
class ImageStore(FileCache):
    """The pixels that views are cut from. What it lacks, or holds damaged, is decoded."""

    def file_of(self, record: Record) -> Path:
        return self.file(record['img_path'], record['levels'])

    def load(self, record: Record) -> np.ndarray | None:
        content = self.read_bytes(self.file_of(record))
        return np.load(io.BytesIO(content)) if content else None

    def write(self, record: Record, pixels: np.ndarray) -> None:
        np.save(content := io.BytesIO(), pixels)
        self.write_bytes(self.file_of(record), content.getvalue())

    def fetch(self, record: Record, pipeline: Callable[[Record], Any]) -> Any:
        return pipeline(record | dict(pixels=self.load(record)))


@HOOKS.register_module()
class ImageCacheHook(Hook):
    """Decode and shrink the training images before the first step, and keep their pixels.

    The views are those of an uncached run.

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
        if not isinstance(dataset, ViewDataset) or dataset.cache:
            return
        views = next(iter(dataset.pipeline.transforms), None)
        if not isinstance(views, Views):
            return
        store = ImageStore(self.folder, pixel_fingerprint([views]))

        def fetch(record: Record) -> tuple[np.ndarray, bool]:
            pixels = store.load(record)
            return (views.decode(record), False) if pixels is None else (pixels, True)

        records = list(map(dataset.get_data_info, range(len(dataset))))
        # Their size is judged by a sample.
        sizes = [fetch(record)[0].nbytes for record in records[:: max(1, len(records) // 16)]]
        room = self._make_room(store, records, 1.2 * len(records) * float(np.mean(sizes)))
        own = share_in_folder(records, self.folder)
        spare = room * len(own) / len(records)
        progress = tqdm(own if room else (), 'Decoding', unit='image', disable=None, delay=1)
        # A disk that fills up leaves the rest to be decoded in each epoch.
        with suppress(OSError):
            for record, (pixels, is_kept) in zip(progress, map_ahead(fetch, own), strict=False):
                spare -= pixels.nbytes
                if is_kept:
                    store.file_of(record).touch()
                elif spare >= 0:
                    store.write(record, pixels)
        from_all_processes(None)
        dataset.use_cache(store)

    def _make_room(self, store: ImageStore, records: list[Record], wanted: float) -> float:
        """Return the bytes that these images may take."""
        files = set(map(store.file_of, records))
        room = store.make_room(files, wanted, self.max_bytes)
        # Where not all fit, ask for as much as does.
        return room if room >= wanted else store.make_room(files, room, self.max_bytes)
