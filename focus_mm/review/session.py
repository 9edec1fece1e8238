"""One open result, shared by the threads of the server and by every tab."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from focus_mm.discovery import Discovery, Result
from focus_mm.discovery.records import Hold
from focus_mm.errors import InputError


class ConflictError(InputError):
    """A change that would overwrite another, which its sender has not seen."""


class Snapshot(NamedTuple):
    """The result at one revision. It never changes, so any thread may read it.

    Attributes:
        revision: The result's.
        discovery: Its state.
        last_change: What undoing would take back.
        images_key: Changes whenever a row could come to mean another image.
    """

    revision: int
    discovery: Discovery
    last_change: str | None
    images_key: str


class Session:
    """Lets one change happen at a time, while reading goes on.

    Attributes:
        latest: The result as it was last seen, which another process may have changed since.
    """

    def __init__(self, result: Result) -> None:
        self.result = result
        self._turn = threading.Lock()
        revision, discovery = result.revision, result.discovery
        self.latest = Snapshot(revision, discovery, result.last_change, _images_key(discovery))
        # The revision at which the images, each image's answer and each category's name changed.
        self._listed_at = revision
        self._answered_at = np.zeros(len(discovery), int)
        self._named_at: dict[int, int] = {}

    def look(self) -> Snapshot:
        """Return the present state, or during a change the state before it."""
        if self._turn.acquire(blocking=False):
            try:
                self._catch_up()
            finally:
                self._turn.release()
        return self.latest

    @contextmanager
    def changing(
        self, seen: int, rows: Sequence[int] = (), labels: Sequence[int] = ()
    ) -> Iterator[Result]:
        """Hold the result for a change, unless what it is about has changed unseen.

        Args:
            seen: The revision that the sender shows.
            rows: The images that the change is about.
            labels: The categories that it is about.
        """
        with self._turn, self.result.held():
            self._catch_up()
            if seen < self._listed_at:
                raise _conflict('The images of this result have changed')
            if (self._answered_at[check_rows(self.latest.discovery, rows)] > seen).any():
                raise _conflict('Some of these images were just moved elsewhere')
            if any(self._named_at.get(label, 0) > seen for label in labels):
                raise _conflict('This cluster was just renamed or merged elsewhere')
            yield self.result
            self._catch_up()

    def finish(self) -> None:
        """Wait for a change that is under way, and let no other begin."""
        self._turn.acquire()

    def _catch_up(self) -> None:
        if (revision := self.result.revision) == self.latest.revision:
            return
        before, now, key = self.latest.discovery, self.result.discovery, self.latest.images_key
        if now.images is not before.images and (key := _images_key(now)) != self.latest.images_key:
            self._listed_at, self._answered_at = revision, np.zeros(len(now), int)
        else:
            rows = np.flatnonzero((now.labels != before.labels) | (now.holds != before.holds))
            self._answered_at[rows[now.holds[rows] == Hold.ANSWERED]] = revision
        for label, category in before.categories.items():
            if label not in now.categories or now.categories[label].name != category.name:
                self._named_at[label] = revision
        self.latest = Snapshot(revision, now, self.result.last_change, key)


def check_rows(discovery: Discovery, rows: Sequence[int]) -> np.ndarray:
    if rows and not 0 <= min(rows) <= max(rows) < len(discovery):
        raise InputError('This result has no such image.')
    return np.array(rows, int)


def _conflict(cause: str) -> ConflictError:
    return ConflictError(f'{cause}, so nothing was changed. The page now shows how things stand.')


def _images_key(discovery: Discovery) -> str:
    content = '\0'.join([discovery.model, *discovery.paths]).encode(errors='surrogateescape')
    return hashlib.sha256(content + discovery.images.sizes.tobytes()).hexdigest()[:12]
