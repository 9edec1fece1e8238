"""Find the words that may describe clusters, without embedding a whole dictionary."""

import json
import string
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import batched

import numpy as np

from focus_mm.cache.file_cache import cache_root
from focus_mm.clustering.geometry import unit_rows
from focus_mm.utils.files import atomic_path

from .encoders import Named, TextEncoder
from .suggestions import word_scores

CLASS_PROMPTS = 'a photo of a {}.', '{}', 'this is a photo of {}.'
WORD_PROMPT = CLASS_PROMPTS[0]
# Neighbours in a list are mostly related, so one phrase of so many stands for them all.
GROUP_SIZE = 16
# A shorter list is embedded whole.
MOST_WORDS_AT_ONCE = 2000
GROUPS_PER_CLUSTER, IMAGES_PER_GROUP, FEWEST_GROUPS, MOST_GROUPS = 6, 25, 24, 100
PHRASES_FOLLOWED, WORDS_KEPT_PER_CLUSTER = 3, 12


def embed_classes(texts: TextEncoder, names: Sequence[str]) -> Named:
    """Average each name over a few phrasings, which evens out the luck of any one."""
    phrases = [[each.format(name.replace('_', ' ')) for each in CLASS_PROMPTS] for name in names]
    distinct, places = np.unique(phrases, return_inverse=True)
    vectors = texts.embed(distinct.tolist())[places.reshape(len(names), -1)]
    return Named(list(names), unit_rows(vectors.sum(axis=1)))


def embed_groups(texts: TextEncoder, words: Sequence[str]) -> np.ndarray:
    """Return one vector for each run of ``GROUP_SIZE`` words."""
    groups = batched(words, GROUP_SIZE, strict=False)
    return texts.embed([WORD_PROMPT.format(', '.join(group)) for group in groups])


def find_words(
    texts: TextEncoder,
    means: np.ndarray,
    sizes: np.ndarray,
    vocabulary: Sequence[str] | None,
    may_search: bool,
) -> tuple[Named, np.ndarray]:
    """Shortlist words for clusters: first groups of related words, then the words of the best.

    Args:
        texts: Embeds them.
        means: (K, D) each cluster's mean, in its space.
        sizes: (K,) larger clusters are served first.
        vocabulary: By default, nouns that come with timm.
        may_search: False makes do with the words that are cached, if there are any.

    Returns:
        The words, and how rare each is. The user's own words all count as common.
    """
    words = list(vocabulary or default_vocabulary())
    phrases = [WORD_PROMPT.format(word) for word in words]
    if len(words) <= MOST_WORDS_AT_ONCE:
        texts.embed(phrases)
    vectors = texts.cached(phrases)
    # This also stores the tokens of every word, so that later runs need no tokeniser.
    rarity = np.zeros(len(words), np.float32) if vocabulary else _rarity(texts.tokens(phrases))
    if not vectors.any(axis=1).all() and (may_search or not vectors.any()):
        scores = word_scores(means, embed_groups(texts, words))
        ranked = np.argsort(-scores, axis=1)[np.argsort(-sizes)]
        budget = np.clip(sizes.sum() // IMAGES_PER_GROUP, FEWEST_GROUPS, MOST_GROUPS)
        # Every cluster's best group comes before any cluster's second.
        chosen = list(dict.fromkeys(ranked[:, :GROUPS_PER_CLUSTER].T.ravel().tolist()))[:budget]
        rows = [row for at in chosen for row in range(len(words))[at * GROUP_SIZE :][:GROUP_SIZE]]
        vectors[rows] = texts.embed([phrases[row] for row in rows])
        # A "farm horse" that fits makes the plain "horse" worth a look, wherever that stands.
        best = np.argsort(-word_scores(means, vectors[rows]), axis=1)[:, :PHRASES_FOLLOWED]
        nouns = {words[rows[place]].rpartition(' ')[2] for place in np.unique(best)}
        if rows := [row for row, word in enumerate(words) if word in nouns]:
            vectors[rows] = texts.embed([phrases[row] for row in rows])
    rows = np.flatnonzero(vectors.any(axis=1)).tolist()
    best = np.argsort(-word_scores(means, vectors[rows], rarity[rows]), axis=1)
    kept = [rows[place] for place in np.unique(best[:, :WORDS_KEPT_PER_CLUSTER])]
    return Named([words[row] for row in kept], vectors[kept]), rarity[kept]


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


def _rarity(tokens: np.ndarray) -> np.ndarray:
    """A tokeniser spells a common word with one token, and numbers its tokens by frequency."""
    in_every_phrase = [each for each in tokens[0] if (tokens == each).any(axis=1).all()]
    is_own = ~np.isin(tokens, in_every_phrase)
    return (np.log(tokens + 1000) * is_own).sum(axis=1).astype(np.float32)
