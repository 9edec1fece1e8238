"""A folder in, categories out."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from mmengine import Config
from mmengine.dataset import Compose, default_collate
from mmpretrain.apis.base import BaseInferencer
from mmpretrain.structures import DataSample
from tqdm import tqdm

from focus_mm.cache.file_cache import cache_root
from focus_mm.cache.tensor_store import TensorStore
from focus_mm.clustering import discover, name_clusters
from focus_mm.datasets import TriDomainDataset
from focus_mm.datasets.domains import ROOT
from focus_mm.datasets.folders import find_images
from focus_mm.datasets.images import UnreadableImageError
from focus_mm.engine.loading import LabelledEmbeddings as References
from focus_mm.engine.loading import load_pretrained, load_trained
from focus_mm.models.backbones.timm_weights import ARCHITECTURES
from focus_mm.utils.errors import InputError
from focus_mm.utils.threads import map_ahead
from focus_mm.visualization import ClusterInfo

from .discovery import Discovery

DEFAULT_BACKBONE = 'vit_small_patch14_dinov2.lvd142m'
Inputs = str | Path | Sequence[str | Path]
_CACHE_BYTES = 2 * 2**30


class Embedded(NamedTuple):
    """The (N, D) embeddings of the files that could be read, and why the others could not."""

    files: list[Path]
    embeddings: np.ndarray
    unreadable: dict[Path, str]


class DiscoveryInferencer(BaseInferencer):
    """Group images into categories, and name those that are known.

    Args:
        model: A backbone's timm name or weights file, or a config whose frozen backbone is used.
        pretrained: A checkpoint of ours. It carries its own config, which replaces ``model``.
        device: By default a GPU, if there is one.
        amp: True runs the backbone in bfloat16, and False in exact fp32. By default it runs in
            the fastest arithmetic of the device that leaves the embeddings all but unchanged.

    Example:
        >>> result = DiscoveryInferencer()('sketches', labelled='photos')
        >>> result[0]['name'], result.clustering.num_clusters
    """

    def __init__(
        self,
        model: str | Path = DEFAULT_BACKBONE,
        pretrained: bool | str | Path = True,
        device: str | torch.device | None = None,
        amp: bool | None = None,
    ) -> None:
        if pretrained is False:
            raise InputError('Random weights discover nothing. Leave pretrained=True.')
        if pretrained is True:
            loaded = load_pretrained(str(model), device, amp)
        else:
            loaded = load_trained(pretrained, device, amp)
        loaded.model._config = loaded.config
        super().__init__(loaded.model, device=loaded.model.backbone.device)
        self.loaded = loaded
        self.weights = loaded.weights
        self.references = loaded.references

    def __call__(
        self,
        inputs: Inputs,
        labelled: str | Path | None = None,
        num_clusters: int | None = None,
        batch_size: int | None = None,
        seed: int = 0,
    ) -> Discovery:
        """Discover the categories of ``inputs``.

        Args:
            inputs: A folder, flat or nested, or a list of image files.
            labelled: A folder with one folder of images for each known class. By default, the
                references in the checkpoint, if any.
            num_clusters: K. By default it is estimated.
            batch_size: Images a forward pass. By default it suits the device.
            seed: Of the clustering.
        """
        root, files = list_inputs(inputs, num_clusters)
        references = self.references
        skipped: dict[Path, str] = {}
        if labelled is not None:
            references, skipped = self.embed_labelled(labelled, batch_size)
        files, embeddings, unreadable = self.embed(files, batch_size)
        known = None if references is None else (references.embeddings, references.labels)
        try:
            clustering = discover(embeddings, num_clusters, known, seed=seed)
        except ValueError as error:
            raise InputError(str(error)) from error
        return Discovery(
            root=root,
            paths=[_relative(file, root) for file in files],
            embeddings=embeddings,
            clustering=clustering,
            clusters=_describe_clusters(embeddings, clustering.labels, references),
            known_classes=references.classes if references else [],
            skipped=[(_relative(file, root), why) for file, why in (unreadable | skipped).items()],
            model=self.weights,
        )

    def embed(self, files: Sequence[Path], batch_size: int | None = None) -> Embedded:
        """Embed image files. One that the cache holds for this model is not embedded again."""
        store = self._open_store()
        slots, unreadable = {}, {}
        for file in files:
            if file.is_file():
                slots[file] = store.file(file)
            else:
                unreadable[file] = 'not a file, or a broken link'
        # The folder in hand is kept whatever its size, since the clustering holds as much.
        own_bytes = min(len(slots) * store.file_bytes, _CACHE_BYTES)
        store.make_room(set(slots.values()), own_bytes, _CACHE_BYTES)
        if not os.access(store.folder, os.W_OK):
            raise InputError(
                f'Cannot write to {store.folder}. Set FOCUS_MM_CACHE to another folder.'
            )
        with store.lease():
            missing = [file for file, slot in slots.items() if not store.claim(slot)]
            for file, result in self._embed_afresh(missing, batch_size):
                if isinstance(result, str):
                    unreadable[file] = result
                else:
                    store.write(slots[file], result)
            readable = [file for file in files if file not in unreadable]
            embeddings = np.empty((len(readable), *store.shape), np.float32)
            for row, file in zip(embeddings, readable, strict=True):
                row[:] = store.load(slots[file]).numpy()
        if not readable:
            reasons = [f' {file}: {why}.' for file, why in unreadable.items()]
            raise InputError(f'No image could be read.{"".join(reasons[:1])}')
        return Embedded(readable, embeddings, unreadable)

    def _embed_afresh(
        self, files: list[Path], batch_size: int | None
    ) -> Iterator[tuple[Path, torch.Tensor | str]]:
        """Yield each file with its embedding, or with the reason why it has none."""
        batch_size = batch_size or (
            32 if self.model.data_preprocessor.device.type == 'cpu' else 256
        )
        bar = tqdm(files, 'Embedding', unit='image', disable=None if files else True)
        # The next batch is decoded while this one is embedded.
        loaded = zip(bar, map_ahead(self._load, files, 2 * batch_size), strict=True)
        for chunk in self._get_chunk_data(loaded, batch_size):
            yield from ((file, item) for file, item in chunk if isinstance(item, str))
            if good := {file: item for file, item in chunk if not isinstance(item, str)}:
                samples = self.forward(default_collate(list(good.values())))
                yield from zip(good, self.postprocess(samples), strict=True)

    def postprocess(self, preds: list[DataSample], *_: Any, **__: Any) -> list[torch.Tensor]:
        return [sample.embedding for sample in preds]

    @staticmethod
    def list_models(pattern: str | None = None) -> list[str]:
        """Name the pretrained backbones, or those whose name contains ``pattern``."""
        return [name for name in ARCHITECTURES if (pattern or '') in name]

    def _init_pipeline(self, cfg: Config) -> Callable[[dict[str, Any]], Any]:
        return Compose(cfg.test_pipeline)

    def _load(self, file: Path) -> dict[str, Any] | str:
        try:
            return self.pipeline(dict(img_path=file))
        except UnreadableImageError as error:
            return error.reason

    def _open_store(self) -> TensorStore:
        shape = (self.model.embedding_width,)
        return TensorStore(
            cache_root() / 'embeddings', self.loaded.fingerprint, shape, torch.float32
        )

    def embed_labelled(
        self, folder: str | Path, batch_size: int | None = None
    ) -> tuple[References, dict[Path, str]]:
        """Embed the reference images of a folder per class, and say which files were no use."""
        dataset = labelled_dataset(folder)
        records = map(dataset.get_data_info, range(len(dataset)))
        labels = {Path(record['img_path']): record['gt_label'] for record in records}
        files, embeddings, unreadable = self.embed(list(labels), batch_size)
        kept = np.array([labels[file] for file in files])
        loose = (file for file in find_images(Path(folder)) if file.parent == Path(folder))
        unreadable |= dict.fromkeys(loose, 'labelled, but in no class folder')
        return References(embeddings, kept, dataset.classes.known), unreadable


def list_inputs(inputs: Inputs, num_clusters: int | None = None) -> tuple[Path, list[Path]]:
    """Return the images, and the folder that holds them all. Refuse a K that cannot be met."""
    if isinstance(inputs, str | Path):
        root = Path(inputs)
        if not root.is_dir():
            raise InputError(f'{root} is not a folder. Give the folder that holds the images.')
        files = find_images(root)
        if not files:
            raise InputError(f'No images in {root}, at any depth. Check the folder.')
    elif files := [Path(file).absolute() for file in inputs]:
        root = Path(os.path.commonpath([file.parent for file in files]))
    else:
        raise InputError('The list of images is empty.')
    if num_clusters is not None and not 1 <= num_clusters <= len(files):
        raise InputError(
            f'Cannot make {num_clusters} clusters of {len(files)} images. '
            f'Ask for 1 to {len(files)}, or leave the number out.'
        )
    return root, files


def labelled_dataset(folder: str | Path, split: str = 'references') -> TriDomainDataset:
    """Read a folder that holds one folder of images a class."""
    if not Path(folder).is_dir():
        raise InputError(f'{folder} is not a folder. Give one that holds a folder for each class.')
    return TriDomainDataset(folder, ROOT, split)


def _describe_clusters(
    embeddings: np.ndarray, labels: np.ndarray, references: References | None
) -> list[ClusterInfo]:
    if references is None:
        return [ClusterInfo(f'cluster_{index}', 'novel', None) for index in np.unique(labels)]
    names = name_clusters(embeddings, labels, (references.embeddings, references.labels))
    nearest = [references.classes[label] for label in names.nearest]
    return [
        ClusterInfo(name, 'known', name) if known else ClusterInfo(f'novel_{index}', 'novel', name)
        for index, (name, known) in enumerate(zip(nearest, names.is_known, strict=True))
    ]


def _relative(file: Path, root: Path) -> str:
    return Path(os.path.relpath(file, root)).as_posix()
