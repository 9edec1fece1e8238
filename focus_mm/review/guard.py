"""Keep other sites, and the other users of this machine, away from the page."""

import secrets
from urllib.parse import urlsplit

from flask import Flask, Response, abort, redirect, request
from flask.typing import ResponseReturnValue

LOOPBACK_NAMES = '127.0.0.1', 'localhost'
HEADERS = {
    'Content-Security-Policy': (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    'Cross-Origin-Resource-Policy': 'same-origin',
    'Referrer-Policy': 'same-origin',
    'X-Content-Type-Options': 'nosniff',
}


def guard(app: Flask, token: str, ticket: str) -> None:
    """Refuse every request that does not come from the page itself.

    Args:
        app: All its routes lie below ``/token/``.
        token: It is part of the path, since a cookie would also go to every other local port.
        ticket: Leads to the page once. The browser is started with it, because any user of the
            machine can read a command line.
    """
    unused = [ticket]

    @app.before_request
    def check() -> ResponseReturnValue | None:
        # Any port, so that the page can be reached through an SSH tunnel.
        if urlsplit(f'//{request.host}').hostname not in LOOPBACK_NAMES:
            abort(403, 'This page answers only to 127.0.0.1 and localhost.')
        if request.origin not in (None, f'http://{request.host}'):
            abort(403, 'This page takes no requests from other sites.')
        given = request.path.split('/')[1].encode()
        if unused and secrets.compare_digest(given, ticket.encode()):
            unused.clear()
            return redirect(f'/{token}/')
        if not secrets.compare_digest(given, token.encode()):
            abort(403, 'Open the full address that focus-mm review has printed.')
        return None

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault('Cache-Control', 'no-store')
        return response
