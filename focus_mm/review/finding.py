"""Choose images and put them in order: by cluster, likeness, words or path."""

import threading

import numpy as np

from focus_mm.clustering.geometry import spread_rows
from focus_mm.discovery import Discovery
from focus_mm.discovery.encoders import Arithmetic, TextEncoder
from focus_mm.discovery.joining import reopen
from focus_mm.discovery.records import Hold, Member
from focus_mm.discovery.vocabulary import embed_classes
from focus_mm.errors import InputError, check_choice

ORDERS = 'unsure', 'sure', 'path'
MOST_MATCHES = 1000
MOST_EXAMPLES = 200


def in_order(discovery: Discovery, rows: np.ndarray, order: str) -> np.ndarray:
    """Sort ascending ``rows``, which are in the order of their folders already."""
    if check_choice('order', order, ORDERS) == 'path':
        return rows
    # NumPy sorts 16-bit numbers four times as fast, and they are finer than the page shows.
    steps = (discovery.confidence[rows] * np.iinfo(np.uint16).max).astype(np.uint16)
    return rows[np.argsort(steps if order == 'unsure' else ~steps, kind='stable')]


def best_first(scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return those of ``rows`` that have the highest of the (N,) ``scores``."""
    if len(rows) > MOST_MATCHES:
        rows = rows[np.argpartition(-scores[rows], MOST_MATCHES)[:MOST_MATCHES]]
    return rows[np.argsort(-scores[rows], kind='stable')]


def likeness_to(discovery: Discovery, rows: np.ndarray) -> np.ndarray:
    """Return the (N,) mean cosine of every image with some ``rows``."""
    if not rows.size:
        raise InputError('Choose an image first.')
    examples = discovery.embeddings[rows[spread_rows(len(rows), MOST_EXAMPLES)]]
    return discovery.embeddings @ examples.mean(axis=0)


def with_path(discovery: Discovery, rows: np.ndarray, text: str) -> np.ndarray:
    wanted, paths = text.casefold(), discovery.paths
    return np.array([row for row in rows.tolist() if wanted in paths[row].casefold()], int)


def questions(discovery: Discovery) -> np.ndarray:
    """Return the open questions, best first, and after them the least sure of the other images."""
    is_open = discovery.holds <= Hold.ANCHOR
    doubtful = best_first(-discovery.confidence, np.flatnonzero(is_open)).tolist()
    asked = [row for row in discovery.questions if is_open[row]]
    return np.array(list(dict.fromkeys(asked + doubtful)), int)


class WordSearch:
    """Compares images with a text. The text encoder is loaded by the first search."""

    def __init__(self, device: str | None) -> None:
        self._arithmetic = Arithmetic(device)
        self._opened: dict[Member, TextEncoder | None] = {}
        self._turn = threading.Lock()

    def likeness(self, discovery: Discovery, words: str) -> np.ndarray:
        """Return a score for each of the N images."""
        if (member := discovery.joint.text_member) is None:
            raise InputError('No encoder of this result knows words. Search the paths instead.')
        with self._turn:
            if member not in self._opened:
                self._opened = {member: reopen(member, self._arithmetic).texts}
            texts = self._opened[member]
            assert texts is not None
            (vector,) = embed_classes(texts, [words]).vectors
        # Padded to the joined width, so that the images' part need not be copied out.
        parts = [
            vector if each == member else np.zeros(each.width) for each in discovery.joint.used
        ]
        return discovery.embeddings @ np.concatenate(parts, dtype=np.float32)
