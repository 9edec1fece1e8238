import http.client
import json
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest

from focus_mm.apis import DiscoveryInferencer, Result, save_discovery
from focus_mm.review import ReviewServer, finding

COLOURS = 'blue', 'green', 'red', 'yellow'


@pytest.fixture(scope='session')
def discs(tmp_path_factory, make_domain, tiny_encoder):
    """Ten discs of each colour, in rows and unnamed clusters of that order, with suggestions."""
    images = make_domain(tmp_path_factory.mktemp('review') / 'discs', count=10)
    found = DiscoveryInferencer(tiny_encoder)(images)
    labels = np.repeat(np.arange(4), 10)
    assert len(set(zip(found.labels, labels, strict=True))) == len(found.categories) == 4
    categories = {
        label: found.categories[label]._replace(suggestion=f'{colour}, disc')
        for label, colour in enumerate(COLOURS)
    }
    return replace(
        found,
        labels=labels,
        categories=categories,
        confidence=np.tile(np.linspace(0.95, 0.5, 10), 4),
        questions=[20, 30, 0, 10],
    )


@pytest.fixture
def out(tmp_path, discs):
    save_discovery(discs, tmp_path / 'out')
    return tmp_path / 'out'


@pytest.fixture
def server(out):
    with Result(out) as result, ReviewServer(result) as server:
        yield server


@pytest.fixture
def names(out):
    """Return a function that reads each row's saved name, as another process would."""

    def read():
        with Result(out) as result:
            return [row['name'] for row in result.discovery]

    return read


@pytest.fixture
def knows_words(monkeypatch, discs):
    """Make the encoder one whose vector for a text is the mean of the colour that it mentions."""

    class Texts:
        texts = property(lambda self: self)

        def embed(self, phrases):
            means = discs.embeddings.reshape(4, 10, -1).mean(axis=1)
            return np.array([[colour in each for colour in COLOURS] for each in phrases]) @ means

    monkeypatch.setattr(finding, 'reopen', lambda *_: Texts())
    monkeypatch.setattr(type(discs.joint), 'text_member', property(lambda joint: joint.used[0]))


class Tab:
    """Speaks to the server as the page does, and remembers the state that it saw last."""

    def __init__(self, url):
        self.url = urlsplit(url)
        self.state = self.get('api/state')['state']

    def request(self, path, content=None, headers=()):
        connection = http.client.HTTPConnection(self.url.netloc)
        method, body = ('GET', None) if content is None else ('POST', json.dumps(content))
        path = path if path.startswith('/') else self.url.path + path
        connection.request(
            method, path, body, {'Content-Type': 'application/json', **dict(headers)}
        )
        with connection.getresponse() as response:
            response.content = response.read()
        connection.close()
        return response

    def get(self, path):
        response = self.request(path)
        if response.headers['Content-Type'] == 'application/json':
            return json.loads(response.content)
        return np.frombuffer(response.content, '<i4').tolist()

    def send(self, action, **content):
        """Return the status, and the message or the error."""
        response = self.request(f'api/{action}', dict(content, revision=self.state['revision']))
        answer = json.loads(response.content)
        self.state = answer.get('state', self.state)
        return response.status, answer.get('message') or answer['error']


@pytest.fixture
def open_tab():
    return Tab


@pytest.fixture
def tab(server):
    return Tab(server.url)
