"""Run the frozen blocks once a view, and serve their tokens from then on."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from mmengine.dataset import default_collate
from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner
from mmpretrain.structures import DataSample
from torch.utils.data import DataLoader
from tqdm import tqdm

from focus_mm.cache.file_cache import cache_root
from focus_mm.cache.tensor_store import TensorStore
from focus_mm.datasets import Draw, ViewDataset
from focus_mm.datasets.view_dataset import Record
from focus_mm.datasets.views import Views
from focus_mm.registry import HOOKS
from focus_mm.utils.processes import from_all_processes, share_in_folder

from ..fingerprints import pixel_fingerprint, prefix_fingerprint
from .unwrap import bare_model

_VIEWS_PER_BATCH = 32


@dataclass(frozen=True)
class CachedTokens:
    """Serves a dataset's views as tokens."""

    store: TensorStore
    files: dict[tuple[str, int], Path]
    """By image and seed, as found at the start: a backup or a chmod would change an image's key."""

    def fetch(self, record: Record, pipeline: Callable[[Record], Any]) -> dict[str, Any]:
        files = (self.files[record['img_path'], seed] for seed in record['view_seeds'])
        with suppress(OSError):
            return dict(tokens=torch.stack(list(map(self.store.load, files))))
        # An entry was damaged or deleted during the run. The model fills in its tokens.
        blank = torch.zeros(len(record['view_seeds']), *self.store.shape, dtype=self.store.dtype)
        sample = DataSample(uncached=default_collate([pipeline(record)]))
        return dict(tokens=blank, data_samples=sample)


@HOOKS.register_module()
class TokenCacheHook(Hook):
    """Cache the tokens that enter the trained blocks. The results are those of an uncached run.

    It serves validation and test images, and training views where the sampler has a bank.

    Args:
        folder: By default ``$FOCUS_MM_CACHE``, or else the user's cache folder.
        max_gib: The folder's limit. Data that would not fit is not cached.
        across_runs: Also cache images that this run reads only once.
    """

    def __init__(
        self, folder: str | None = None, max_gib: float = 20, across_runs: bool = True
    ) -> None:
        self.folder = Path(folder or cache_root()) / 'tokens'
        self.max_bytes = max_gib * 2**30
        self.across_runs = across_runs
        self.serves_evaluation = across_runs
        self.leases = ExitStack()

    def before_train(self, runner: Runner) -> None:
        loader, loop = runner.train_dataloader, runner.train_loop
        length = runner.max_epochs if isinstance(loop, EpochBasedTrainLoop) else runner.max_iters
        self.serves_evaluation = self.across_runs or loop.val_interval < length
        if bank := getattr(loader.sampler, 'bank', None):
            self.serve(runner, loader, bank)

    def before_val(self, runner: Runner) -> None:
        self.serve(runner, runner.val_dataloader)

    def before_test(self, runner: Runner) -> None:
        self.serve(runner, runner.test_dataloader)

    def after_run(self, runner: Runner) -> None:
        self.leases.close()

    def serve(self, runner: Runner, loader: Any, bank: Sequence[int] = ()) -> None:
        """Make ``loader`` give tokens: of the augmented views in ``bank``, or of a test's."""
        dataset, model, training = loader.dataset, bare_model(runner), bool(bank)
        is_uncached = isinstance(dataset, ViewDataset) and not dataset.cache
        if not (is_uncached and (training or self.serves_evaluation)):
            return
        if not all(isinstance(transform, Views) for transform in dataset.pipeline.transforms):
            runner.logger.warning(
                'Not caching tokens: the pipeline has transforms of another kind.'
            )
            return
        # The precision may depend on the mode. The loop that reads the tokens sets the same one.
        model.train(training)
        store = self._open_store(model, dataset, training)
        files, by_view, views = {}, {}, bank or range(dataset.test_views)
        for index in range(len(dataset)):
            record = dataset.get_data_info(index)
            for view, seed in zip(views, dataset.view_seeds(record, views), strict=True):
                file = store.file(record['img_path'], seed, record['levels'])
                files[Draw(index, (view,))] = by_view[record['img_path'], seed] = file
        needed = len(files) * store.file_bytes
        fits = store.make_room(set(files.values()), needed, self.max_bytes) >= needed
        if not all(from_all_processes(fits)):
            runner.logger.warning(
                f'Not caching tokens: {needed / 2**30:.1f} GiB do not fit in {self.folder}.'
            )
            return
        self.leases.enter_context(store.lease())
        own_share = share_in_folder(list(files), self.folder)
        missing = {draw: files[draw] for draw in own_share if not store.claim(files[draw])}
        runner.logger.info(f'Computing {len(missing)} of {len(files)} views for {self.folder}')
        _fill(store, missing, model, loader, training)
        from_all_processes(None)
        dataset.use_cache(CachedTokens(store, by_view))

    def _open_store(self, model: Any, dataset: Any, training: bool) -> TensorStore:
        backbone = model.backbone
        pixels = pixel_fingerprint(dataset.pipeline.transforms)
        fingerprint = prefix_fingerprint(model, pixels, augmented=training)
        shape = backbone.num_tokens, backbone.embed_dims
        return TensorStore(self.folder, fingerprint, shape, model.token_dtype)


@torch.no_grad()
def _fill(
    store: TensorStore, missing: dict[Draw, Path], model: Any, loader: Any, training: bool
) -> None:
    if not missing:
        return
    batches = DataLoader(
        loader.dataset,
        batch_size=_VIEWS_PER_BATCH,
        sampler=list(missing),
        num_workers=loader.num_workers,
        collate_fn=default_collate,
    )
    files = iter(missing.values())
    for batch in tqdm(batches, 'Caching tokens', unit='batch', disable=None):
        for tokens in model.prefix(model.data_preprocessor(batch, training)['inputs']).cpu():
            # What a full disk cannot take is computed when it is needed.
            with suppress(OSError):
                store.write(next(files), tokens)
