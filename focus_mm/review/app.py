"""The addresses of the page, and what each answers."""

import mimetypes
from io import BytesIO
from typing import Any

import numpy as np
from flask import Blueprint, Flask, Response, abort, request
from PIL import Image
from werkzeug.exceptions import HTTPException

from focus_mm.datasets.images import UnreadableImageError, read_image
from focus_mm.discovery import Discovery
from focus_mm.errors import InputError

from . import finding
from .actions import act
from .guard import guard
from .likely import likely_names
from .overview import Map, describe_rows, describe_state, is_checked
from .session import ConflictError, Session, check_rows
from .upkeep import ViewWriter

SIDES = dict(small=320, large=2000)
MOST_BYTES = 32 * 2**20
"""Of a request. It has room for the rows of the largest result."""


def create_app(
    session: Session, views: ViewWriter, token: str, ticket: str, device: str | None
) -> Flask:
    # Some Windows systems register another type, with which a browser runs no module.
    mimetypes.add_type('text/javascript', '.js')
    app = Flask(__name__, static_url_path=f'/{token}/static')
    app.config['MAX_CONTENT_LENGTH'] = MOST_BYTES
    guard(app, token, ticket)
    app.add_url_rule(f'/{token}/', 'page', lambda: app.send_static_file('index.html'))
    app.register_blueprint(_api(session, views, device), url_prefix=f'/{token}/api')
    app.register_blueprint(_pictures(session), url_prefix=f'/{token}/images')
    for kind, status in {InputError: 400, ConflictError: 409, OSError: 500}.items():
        app.register_error_handler(kind, lambda error, code=status: (dict(error=str(error)), code))
    app.register_error_handler(HTTPException, lambda e: (dict(error=e.description), e.code))
    return app


def _api(session: Session, views: ViewWriter, device: str | None) -> Blueprint:
    api, search, embedding_map = Blueprint('api', __name__), finding.WordSearch(device), Map()

    @api.get('/state')
    def state() -> dict[str, Any]:
        """A tab that is up to date gets only the notices."""
        snapshot = session.look()
        is_new = request.args.get('revision', type=int) != snapshot.revision
        folders = snapshot.discovery.images.folders
        notices = [
            *filter(None, [views.failure]),
            *(f'A file that you changed is kept as {file}.' for file in session.result.set_aside),
            *(
                f'The images are no longer in {folder}. Start focus-mm review again with --images.'
                for folder in folders
                if not folder.is_dir()
            ),
        ]
        results = session.result.folder.resolve()
        return dict(
            state=describe_state(snapshot) if is_new else None,
            notices=notices,
            exportFolder=f'{results}_sorted',
        )

    @api.get('/images')
    def images() -> Response:
        """All the rows of a listing, so that the page can scroll and select without asking."""
        now, asked = session.look().discovery, request.args
        label = asked.get('cluster', type=int)
        rows = np.arange(len(now)) if label is None else np.flatnonzero(now.labels == label)
        if 'unchecked' in asked:
            rows = rows[~is_checked(now, rows)]
        if 'path' in asked:
            rows = finding.with_path(now, rows, asked['path'])
        if 'like' in asked:
            rows = finding.best_first(finding.likeness_to(now, _rows(now, 'like')), rows)
        elif 'words' in asked:
            rows = finding.best_first(search.likeness(now, asked['words']), rows)
        else:
            rows = finding.in_order(now, rows, asked.get('order', 'unsure'))
        return _packed(rows[: asked.get('limit', type=int)])

    @api.get('/details')
    def details() -> list[dict[str, Any]]:
        now = session.latest.discovery
        return describe_rows(now, _rows(now, 'rows'))

    @api.get('/likely')
    def likely() -> list[Any]:
        now = session.latest.discovery
        return likely_names(now, _rows(now, 'rows'), with_novel='novel' in request.args)

    @api.get('/questions')
    def questions() -> Response:
        return _packed(finding.questions(session.look().discovery))

    @api.get('/map')
    def points() -> dict[str, list[float]]:
        return embedding_map.describe(session.look())

    @api.post('/<action>')
    def change(action: str) -> dict[str, Any]:
        if not isinstance(sent := request.get_json(), dict):
            raise InputError('A request is a JSON object.')
        return dict(message=act(session, action, sent), state=describe_state(session.latest))

    return api


def _pictures(session: Session) -> Blueprint:
    """An image is asked for by its row and never by a path, so no other file can be reached."""
    pictures = Blueprint('pictures', __name__)

    @pictures.get('/<key>/<any(small, large):size>/<int:row>')
    def picture(key: str, size: str, row: int) -> Response:
        now = (latest := session.latest).discovery
        if key != latest.images_key or row >= len(now):
            abort(404, 'This result has no such image.')
        try:
            image = read_image(now.images.file(row), SIDES[size], now.joint.levels)
        except UnreadableImageError as error:
            abort(404, str(error))
        image.thumbnail((SIDES[size], SIDES[size]), Image.Resampling.HAMMING)
        image.save(content := BytesIO(), 'JPEG', quality=92 if size == 'large' else 82)
        lasting = {'Cache-Control': 'private, max-age=3600'}
        return Response(content.getvalue(), mimetype='image/jpeg', headers=lasting)

    @pictures.get('/<key>/cover/<int:label>')
    def cover(key: str, label: int) -> Response:
        now = session.latest.discovery
        if label not in now.categories:
            abort(404, 'This result has no such cluster.')
        rows = np.flatnonzero(now.labels == label)
        # The one nearest their middle, since a stray that the user moved in is sure too.
        rows = rows[np.argsort(-now.confidence[rows])[: finding.MOST_EXAMPLES]]
        vectors = now.embeddings[rows]
        return picture(key, 'small', int(rows[(vectors @ vectors.mean(axis=0)).argmax()]))

    return pictures


def _packed(rows: np.ndarray) -> Response:
    """Send rows as 32-bit integers. As JSON, a large cluster would take longer than a move."""
    return Response(rows.astype('<i4').tobytes(), mimetype='application/octet-stream')


def _rows(discovery: Discovery, key: str) -> np.ndarray:
    try:
        rows = [int(each) for each in request.args[key].split(',')]
    except ValueError:
        raise InputError(f'The {key} of a request are whole numbers.') from None
    return check_rows(discovery, rows)
