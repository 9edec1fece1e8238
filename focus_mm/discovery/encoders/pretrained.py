"""Encoders whose networks come from timm or open_clip."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from tqdm import tqdm

from focus_mm.cache.vector_store import VectorStore, keys_of

from .cards import Card
from .encoder import Arithmetic, Encoder
from .towers import Tower

# A conversion takes about as long as it saves on this many inputs.
IMAGES_TO_CONVERT, TEXTS_TO_CONVERT = 200, 500
IMAGES_AT_ONCE = 2
# What the 8-bit text network is fitted to and checked on. Their number is its batch size.
PROBE_TEXTS = (
    'teapot',
    'a photo of a heron.',
    'a photo of a number 7.',
    'a photo of a suspension bridge.',
    'this is a photo of cracked paint.',
    'this is a photo of Volvo 240 Estate 1993.',
    'a photo of a pear, quince, plum, apricot, fig, date, olive, walnut, almond, chestnut.',
    'a photo of a chisel, claw hammer, handsaw, spirit level, pliers, wrench, drill bit, clamp.',
)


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


class TextEncoder:
    """The text side of an image-text model. Its vectors and tokens are cached."""

    def __init__(self, card: Card, arithmetic: Arithmetic) -> None:
        self._card, self._arithmetic = card, arithmetic
        self._tower = Tower(self._build, self._quantise, f'{card.digest} texts', arithmetic)
        # Every fast arithmetic serves alike, and a vocabulary is too costly to embed for each.
        self._vectors = VectorStore(f'{card.digest}_texts{"_exact" * (arithmetic.amp is False)}')
        self._tokens = VectorStore(f'{card.digest}_tokens')

    @property
    def exact(self) -> TextEncoder:
        """The same in fp32, for class names. Rounding those moves whole clusters."""
        return TextEncoder(self._card, self._arithmetic._replace(amp=False))

    def cached(self, texts: Sequence[str]) -> np.ndarray:
        """Return the (T, D) unit vectors of distinct texts, with zeros for any not embedded yet."""
        vectors = np.zeros((len(texts), self._card.width), np.float32)
        for rows, stored in self._vectors.read(keys_of(texts)):
            vectors[rows] = stored
        return vectors

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Return the (T, D) unit vectors of distinct texts."""
        vectors = self.cached(texts)
        if (missing := np.flatnonzero(~vectors.any(axis=1))).size:
            fresh = [texts[row] for row in missing.tolist()]
            tokens = self.tokens(fresh)
            self._tower.start(may_convert=len(missing) >= TEXTS_TO_CONVERT)
            with tqdm(desc='Words', total=len(missing), leave=False, disable=None, delay=1) as bar:
                for part in np.array_split(np.arange(len(missing)), 1 + len(missing) // 128):
                    vectors[missing[part]] = self._tower(tokens[part])
                    bar.update(len(part))
            self._vectors.write(keys_of(fresh), vectors[missing])
        return vectors

    def tokens(self, texts: Sequence[str]) -> np.ndarray:
        """Return the (T, L) token ids of distinct texts. The tokeniser takes seconds to load."""
        keys, found = keys_of(texts), list(self._tokens.read(keys_of(texts)))
        if sum(len(rows) for rows, _ in found) < len(texts):
            tokens = self._tokenizer(list(texts))
            self._tokens.write(keys, tokens.astype(np.int32))
            return tokens
        rows, stored = map(np.concatenate, zip(*found, strict=True))
        return stored[np.argsort(rows)].astype(np.int64)

    @cached_property
    def _tokenizer(self) -> Callable[[list[str]], np.ndarray]:
        from .networks import build_tokenizer

        return build_tokenizer(self._card)

    def _build(self) -> Any:
        from .networks import build_text_network

        return build_text_network(self._card)

    def _quantise(self, network: Any) -> Any:
        import torch

        from focus_mm.runtime.int8 import quantise_if_harmless_, quantise_tables_

        probes = torch.from_numpy(self._tokenizer(list(PROBE_TEXTS)))
        quantise_if_harmless_(network, probes)
        quantise_tables_(network)
        return probes
