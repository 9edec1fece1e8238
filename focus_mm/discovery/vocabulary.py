"""Find the words that may describe clusters, without embedding a whole dictionary."""

import json
import string
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from focus_mm.cache.file_cache import cache_root
from focus_mm.clustering.geometry import unit_rows
from focus_mm.utils.files import atomic_path

from .encoders import NOUN_PROMPT, Named, TextEncoder
from .suggestions import RARITY_COST, word_scores

CLASS_PROMPTS = NOUN_PROMPT, '{}', 'this is a photo of {}.'
# A shorter list is embedded whole.
MOST_WORDS_AT_ONCE = 1000
# A search starts from so many words, spread over the list, and adds more in each round.
FIRST_WORDS, ROUNDS = 300, 6
FEWEST_IN_ROUND, MOST_IN_ROUND, WORDS_PER_CLUSTER, IMAGES_PER_WORD = 100, 250, 10, 3
# So many neighbours in a list are mostly related.
NEIGHBOURHOOD = 25
RIDGE = 1.0
WORDS_KEPT_PER_CLUSTER = 12


class Found(NamedTuple):
    """Some rows of a vocabulary, and their unit vectors."""

    rows: np.ndarray
    vectors: np.ndarray


def embed_classes(texts: TextEncoder, names: Sequence[str]) -> Named:
    """Average each name over a few phrasings, which evens out the luck of any one."""
    phrases = [[each.format(name.replace('_', ' ')) for each in CLASS_PROMPTS] for name in names]
    distinct, places = np.unique(phrases, return_inverse=True)
    vectors = texts.embed(distinct.tolist())[places.reshape(len(names), -1)]
    return Named(list(names), unit_rows(vectors.sum(axis=1)))


class Vocabulary:
    """The words on offer.

    Args:
        texts: Embeds them.
        words: By default, nouns that come with timm. The user's own all count as common, and go
            through the whole network, since they may be long.
    """

    def __init__(self, texts: TextEncoder, words: Sequence[str] | None = None) -> None:
        self.words = list(words or default_vocabulary())
        self._texts = texts if words else texts.abridged
        self._phrases = [NOUN_PROMPT.format(word) for word in self.words]
        # This also stores the tokens of every noun, so that later runs need no tokeniser.
        self.rarity = (
            np.zeros(len(words), np.float32) if words else _rarity(texts.tokens(self._phrases))
        )

    def search(self, means: np.ndarray, sizes: np.ndarray) -> Found:
        """Embed the words that promise to fit clusters. The cache has no say in which they are.

        Each round learns from the words so far how the fit follows from a word's cheap hint, and
        goes on with those for which that predicts the most.

        Args:
            means: (K, D) each cluster's mean, in the words' space.
            sizes: (K,) larger clusters are served first.
        """
        if len(self.words) <= MOST_WORDS_AT_ONCE:
            return Found(np.arange(len(self.words)), self._texts.embed(self._phrases))
        count = min(WORDS_PER_CLUSTER * len(sizes), sizes.sum() // IMAGES_PER_WORD)
        count = np.clip(count, FEWEST_IN_ROUND, MOST_IN_ROUND)
        means = means[np.argsort(-sizes, kind='stable')[:count]]
        stretches = np.array_split(np.arange(len(self.words)), FIRST_WORDS)
        rows = [int(each[self.rarity[each].argmin()]) for each in stretches]
        vectors, hints = self._embed(rows), self._hints()
        for _ in range(ROUNDS):
            promise = _predict(hints, rows, word_scores(means, vectors))
            promise -= RARITY_COST * self.rarity
            promise[:, rows] = -np.inf
            # Every cluster's best word comes before any cluster's second.
            ranked = np.argsort(-promise, axis=1)[:, : min(count, len(hints) - len(rows))]
            fresh = list(dict.fromkeys(ranked.T.ravel().tolist()))[:count]
            rows, vectors = rows + fresh, np.vstack([vectors, self._embed(fresh)])
        return Found(np.array(rows), vectors)

    def shortlist(
        self, means: np.ndarray, sizes: np.ndarray, may_search: bool
    ) -> tuple[Named, np.ndarray]:
        """Return the best few words for each cluster, and how rare each is.

        Words that earlier runs have embedded compete too. Unless it ``may_search``, it
        makes do with them, if there are any.
        """
        vectors = self._texts.cached(self._phrases)
        if may_search or not vectors.any():
            found = self.search(means, sizes)
            vectors[found.rows] = found.vectors
        rows = np.flatnonzero(vectors.any(axis=1))
        best = np.argsort(-word_scores(means, vectors[rows], self.rarity[rows]), axis=1)
        kept = rows[np.unique(best[:, :WORDS_KEPT_PER_CLUSTER])]
        return Named([self.words[row] for row in kept], vectors[kept]), self.rarity[kept]

    def _embed(self, rows: list[int]) -> np.ndarray:
        return self._texts.embed([self._phrases[row] for row in rows])

    def _hints(self) -> np.ndarray:
        sums = self._texts.token_sums(self._phrases)
        own = unit_rows(sums - sums.mean(axis=0))
        return own + unit_rows(uniform_filter1d(own, NEIGHBOURHOOD, axis=0))


@cache
def default_vocabulary() -> list[str]:
    """Return about 11,000 nouns, related ones side by side, and then the digits and letters."""
    file = cache_root() / 'encoders' / 'vocabulary.json'
    with suppress(OSError, ValueError):
        return list(json.loads(file.read_bytes()))
    # The cache spares later runs this import, and torch with it.
    from timm.data import ImageNetInfo

    nouns = [each.split(',')[0] for each in ImageNetInfo('imagenet-12k').label_descriptions()]
    signs = [f'number {each}' for each in string.digits]
    signs += [f'letter {each}' for each in string.ascii_uppercase]
    words = list(dict.fromkeys([*nouns, *signs]))
    with suppress(OSError), atomic_path(file) as draft:
        draft.write_text(json.dumps(words))
    return words


def _predict(hints: np.ndarray, rows: list[int], scores: np.ndarray) -> np.ndarray:
    """Extend the (K, R) scores of ``rows`` to all words, by ridge regression on their hints."""
    # scikit-learn would take longer to import than this takes to run.
    seen = hints[rows] - hints[rows].mean(axis=0)
    spread = seen.T @ seen + RIDGE * np.eye(seen.shape[1], dtype=seen.dtype)
    return np.linalg.solve(spread, (scores @ seen).T).T @ hints.T


def _rarity(tokens: np.ndarray) -> np.ndarray:
    """A tokeniser spells a common word with one token, and numbers its tokens by frequency."""
    in_every_phrase = [each for each in tokens[0] if (tokens == each).any(axis=1).all()]
    is_own = ~np.isin(tokens, in_every_phrase)
    return (np.log(tokens + 1000) * is_own).sum(axis=1).astype(np.float32)
