"""The text side of an image-text model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from tqdm import tqdm

from focus_mm.cache.vector_store import VectorStore, keys_of

from .cards import Card
from .encoder import Arithmetic
from .towers import Tower

# What a run has embedded itself does not count, since little is left to repay a late conversion.
TEXTS_TO_CONVERT = 2000
# What the 8-bit network is fitted to and checked on. Their number is its batch size.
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
# The same for the abridged network.
PROBE_NOUNS = (
    'heron, teapot, suspension bridge, number 7, violin, snow leopard, carpenter, daffodil, '
    'claw hammer, canyon, lasagna, fire engine, sweater, dragonfly, windmill, red cabbage'
)
NOUN_PROMPT = 'a photo of a {}.'


class TextEncoder:
    """Embeds distinct texts. All that it returns is cached, so a later run may need no network."""

    def __init__(self, card: Card, arithmetic: Arithmetic, is_abridged: bool = False) -> None:
        self._card, self._arithmetic, self._is_abridged = card, arithmetic, is_abridged
        name = f'{card.digest}_{"nouns" if is_abridged else "texts"}'
        self._tower = Tower(self._build, self._quantise, name, arithmetic)
        # Every fast arithmetic serves alike, and a vocabulary is too costly to embed for each.
        self._vectors = VectorStore(name + '_exact' * (arithmetic.amp is False))
        self._num_embedded = 0

    @property
    def exact(self) -> TextEncoder:
        """The same in fp32, for class names. Rounding those moves whole clusters."""
        return TextEncoder(self._card, self._arithmetic._replace(amp=False))

    @cached_property
    def abridged(self) -> TextEncoder:
        """A rougher and far quicker one, which suits only a short noun in ``NOUN_PROMPT``."""
        return TextEncoder(self._card, self._arithmetic, is_abridged=True)

    def cached(self, texts: Sequence[str]) -> np.ndarray:
        """Return the (T, D) unit vectors of texts, with zeros for any not embedded yet."""
        vectors = np.zeros((len(texts), self._card.width), np.float32)
        for rows, stored in self._vectors.read(keys_of(texts)):
            vectors[rows] = stored
        return vectors

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Return the (T, D) unit vectors of texts."""
        vectors = self.cached(texts)
        if (missing := np.flatnonzero(~vectors.any(axis=1))).size:
            fresh = [texts[row] for row in missing.tolist()]
            tokens = self.tokens(fresh)
            earlier = len(self._vectors) - self._num_embedded
            self._tower.start(may_convert=earlier + len(fresh) >= TEXTS_TO_CONVERT)
            self._num_embedded += len(fresh)
            with tqdm(desc='Words', total=len(missing), leave=False, disable=None, delay=1) as bar:
                for part in np.array_split(np.arange(len(missing)), 1 + len(missing) // 128):
                    vectors[missing[part]] = self._tower(tokens[part])
                    bar.update(len(part))
            self._vectors.write(keys_of(fresh), vectors[missing])
        return vectors

    def tokens(self, texts: Sequence[str]) -> np.ndarray:
        """Return the (T, L) token ids of texts."""
        tokens = self._remembered('tokens', texts, lambda: self._tokenise(texts).astype(np.int32))
        return tokens.astype(np.int64)

    def token_sums(self, texts: Sequence[str]) -> np.ndarray:
        """Return (T, E) hints at what texts mean, which cost next to nothing beside ``embed``."""

        def compute() -> np.ndarray:
            from .networks import sum_tokens

            return sum_tokens(self._tower.network, self.tokens(texts))

        return self._remembered('token_sums', texts, compute)

    def _remembered(
        self, kind: str, texts: Sequence[str], compute: Callable[[], np.ndarray]
    ) -> np.ndarray:
        store, keys = VectorStore(f'{self._card.digest}_{kind}'), keys_of(texts)
        found = list(store.read(keys))
        if sum(len(rows) for rows, _ in found) < len(texts):
            store.write(keys, values := compute())
            return values
        rows, stored = map(np.concatenate, zip(*found, strict=True))
        return stored[np.argsort(rows)]

    @cached_property
    def _tokenise(self) -> Callable[[Sequence[str]], np.ndarray]:
        from .networks import build_tokenizer

        return build_tokenizer(self._card)

    def _probes(self) -> Any:
        import torch

        nouns = [NOUN_PROMPT.format(each) for each in PROBE_NOUNS.split(', ')]
        return torch.from_numpy(self.tokens(nouns if self._is_abridged else PROBE_TEXTS))

    def _build(self) -> Any:
        from .abridged import abridge
        from .networks import build_text_network

        network = build_text_network(self._card)
        return abridge(network, self._probes()) if self._is_abridged else network

    def _quantise(self, network: Any) -> Any:
        from focus_mm.runtime.int8 import quantise_if_harmless_, quantise_tables_

        quantise_if_harmless_(network, probes := self._probes())
        quantise_tables_(network)
        return probes
