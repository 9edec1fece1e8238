"""Encoders whose networks come from timm or open_clip."""

import copy
from functools import cached_property
from typing import Any

import numpy as np

from focus_mm.cache.vector_store import VectorStore

from .cards import Card
from .encoder import Arithmetic, Encoder
from .texts import TextEncoder
from .towers import Tower

# A conversion takes about as long as it saves on this many images.
IMAGES_TO_CONVERT = 200
IMAGES_AT_ONCE = 2


class PretrainedEncoder(Encoder):
    def __init__(self, card: Card, arithmetic: Arithmetic) -> None:
        self.name, self.weights, self.width = card.name, card.digest, card.width
        self.size, self.interpolation = (card.size[0], card.size[1]), card.interpolation
        self._card = card
        self._tower = Tower(self._build, self._quantise, card.digest, arithmetic)
        self.is_on_gpu = self._tower.is_on_gpu
        if card.library == 'open_clip':
            self.texts = TextEncoder(card, arithmetic)

    @property
    def fingerprint(self) -> str:
        return self._tower.fingerprint

    @property
    def batch_size(self) -> int:
        return self._tower.batch_size

    @cached_property
    def unrounded(self) -> Encoder:
        encoder = copy.copy(self)
        encoder._tower = self._tower.kept_in_torch()
        return encoder

    def expect(self, num_images: int) -> None:
        # Earlier runs count too, so that many small folders also get the faster network.
        seen = 0 if self._tower.is_converted else len(VectorStore(self.fingerprint))
        self._tower.start(may_convert=seen + num_images >= IMAGES_TO_CONVERT)

    def embed(self, views: np.ndarray) -> np.ndarray:
        return self._tower(views)

    def _build(self) -> Any:
        from .networks import build_network

        return build_network(self._card)

    def _quantise(self, network: Any) -> Any:
        from focus_mm.runtime.int8 import probe_images, quantise_if_harmless_

        probes = probe_images(self.size[1], self.size[0])
        quantise_if_harmless_(network, probes)
        return probes[:IMAGES_AT_ONCE]
