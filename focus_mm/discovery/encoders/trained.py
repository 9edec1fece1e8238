"""A model of ours as one more encoder: a checkpoint, a config's backbone, or bare weights."""

import hashlib
import zipfile
from functools import cached_property
from pathlib import Path

import numpy as np

from focus_mm.engine.loading import load_pretrained, load_trained

from .encoder import Arithmetic, Encoder, Named
from .pretrained import IMAGES_TO_CONVERT


class TrainedEncoder(Encoder):
    def __init__(self, name: str, arithmetic: Arithmetic, may_round: bool = True) -> None:
        load = load_trained if _is_checkpoint(Path(name)) else load_pretrained
        self._loaded = load(name, arithmetic.device, arithmetic.amp)
        model = self._loaded.model
        self.name = str(Path(name).resolve()) if Path(name).exists() else name
        self.size, self.width = model.backbone.img_size[::-1], model.embedding_width
        self.is_on_gpu = model.backbone.device.type != 'cpu'
        digest = hashlib.sha256()
        for weight in model.state_dict().values():
            digest.update(weight.cpu().contiguous().numpy().data)
        self.weights = digest.hexdigest()[:24]
        self._arithmetic = arithmetic
        self._may_round = may_round and model.may_be_rough(training=False)
        if self._may_round:
            self._loaded.speed_up(may_convert=False)
        self._fingerprint = self._loaded.fingerprint
        if references := self._loaded.references:
            names = [references.classes[label] for label in references.labels]
            self.examples = Named(names, references.embeddings)

    @property
    def fingerprint(self) -> str:
        return self._fingerprint

    @property
    def batch_size(self) -> int:
        return 256 if self.is_on_gpu else 32

    @cached_property
    def unrounded(self) -> Encoder:
        if not self._may_round:
            return self
        return TrainedEncoder(self.name, self._arithmetic, may_round=False)

    def expect(self, num_images: int) -> None:
        if self._may_round and num_images >= IMAGES_TO_CONVERT and not self._loaded.model.stand_in:
            self._loaded.speed_up(may_convert=True)
            self._fingerprint = self._loaded.fingerprint

    def embed(self, views: np.ndarray) -> np.ndarray:
        return self._loaded.embed(np.ascontiguousarray(views.transpose(0, 3, 1, 2)))


def _is_checkpoint(path: Path) -> bool:
    """A missing or damaged ``.pth`` file counts as one, which gives the more helpful error."""
    if not zipfile.is_zipfile(path):
        return path.suffix == '.pth'
    with zipfile.ZipFile(path) as archive:
        pickles = (name for name in archive.namelist() if name.endswith('data.pkl'))
        return any(b'focus_mm' in archive.read(name) for name in pickles)
