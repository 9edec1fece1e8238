"""Serve the page on this machine alone."""

import secrets
import socket
import threading
from typing import Self

from werkzeug.serving import WSGIRequestHandler, make_server

from focus_mm.discovery import Result
from focus_mm.errors import InputError

from .app import create_app
from .session import Session
from .upkeep import ViewWriter

HOST = '127.0.0.1'


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, *_: object, **__: object) -> None:
        """A line for each thumbnail would bury the address, and would repeat the token."""


class ReviewServer:
    """Serves the page in the background while its ``with`` block lasts.

    Args:
        result: Leave it to the server until the block ends.
        port: 0 takes a free one.
        device: Where the text encoder runs, if the user searches by words.

    Attributes:
        url: The page's address, with its token.
        launch_url: Leads there once.
    """

    def __init__(self, result: Result, port: int = 0, device: str | None = None) -> None:
        token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._session = Session(result)
        self.views = ViewWriter(self._session)
        app = create_app(self._session, self.views, token, ticket, device)
        try:
            listener = socket.create_server((HOST, port))
        except (OSError, OverflowError) as error:
            raise InputError(
                f'Cannot listen on port {port} ({error}). Choose another, or leave --port out.'
            ) from error
        with listener:
            port = listener.getsockname()[1]
            self._server = make_server(
                HOST, port, app, threaded=True, request_handler=_QuietHandler, fd=listener.fileno()
            )
        self.url, self.launch_url = (f'http://{HOST}:{port}/{each}/' for each in (token, ticket))

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        self.views.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._session.finish()
        self.views.stop()
