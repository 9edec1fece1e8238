"""Keep ``clusters.csv``, the report and the other views up to date, without delaying a change."""

import sqlite3
import threading
import time

from focus_mm.errors import InputError

from .session import Session

LEAST_PAUSE = 1.0
# Writing the views of a large result takes seconds. This leaves it a tenth of the time.
PAUSE_PER_SECOND_OF_WORK = 9


class ViewWriter(threading.Thread):
    """Writes the views soon after each change, and once more when it is stopped.

    Attributes:
        written: The revision that the views show.
        failure: Why they could not be written, until they can again.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(daemon=True)
        self.written: int | None = None
        self.failure: str | None = None
        self._session, self._stopping = session, threading.Event()

    def run(self) -> None:
        pause = LEAST_PAUSE
        while not self._stopping.wait(pause):
            start = time.monotonic()
            self._write()
            pause = max(LEAST_PAUSE, PAUSE_PER_SECOND_OF_WORK * (time.monotonic() - start))

    def stop(self) -> None:
        self._stopping.set()
        self.join()
        self._write()

    def _write(self) -> None:
        if (latest := self._session.latest).revision == self.written:
            return
        try:
            self._session.result.write_views_of(latest.discovery, latest.revision)
        except (InputError, OSError, sqlite3.Error) as error:
            # A spreadsheet may hold the table open, or the disk may be full.
            self.failure = f'Your changes are saved, but clusters.csv is out of date: {error}'
        else:
            self.written, self.failure = latest.revision, None
