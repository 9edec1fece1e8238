"""The page's requests, sent to a running server."""

import csv
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from focus_mm.apis import DiscoveryInferencer, Result, save_discovery
from focus_mm.discovery import result as result_module
from focus_mm.discovery.store import views
from focus_mm.errors import InputError
from focus_mm.review import ReviewServer, upkeep


def table(out):
    with (out / 'clusters.csv').open(newline='', encoding='utf-8') as stream:
        return [row['name'] for row in csv.DictReader(stream)]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_listings_are_whole_and_in_order(tab):
    def rows(query):
        return tab.get(f'api/images?{query}')

    assert rows('cluster=1') == [*range(19, 9, -1)]
    assert rows('cluster=1&order=sure') == rows('path=GREEN/&order=path') == [*range(10, 20)]
    assert sorted(rows('')[:4]) == [9, 19, 29, 39]
    assert sorted(rows('like=21,22&limit=10')) == [*range(20, 30)]
    tab.send('confirm', rows=[19, 12])
    assert rows('cluster=1&unchecked') == [18, 17, 16, 15, 14, 13, 11, 10]
    assert tab.state['clusters']['checked'] == [0, 2, 0, 0]


def test_words_find_images(knows_words, tab):
    assert sorted(tab.get('api/images?words=a+red+disc')[:10]) == [*range(20, 30)]


def test_an_encoder_without_words_says_so(tab):
    assert not tab.state['knowsWords']
    assert 'Search the paths instead' in tab.get('api/images?words=red')['error']


def test_an_answer_names_the_cluster_and_becomes_a_likely_name(tab, names):
    assert tab.get('api/questions')[:2] == [20, 30]
    assert tab.get('api/likely?rows=20')[0] == dict(name='red', cluster=None)
    assert tab.send('answer', rows=[20], name='rouge') == (
        200,
        'Saved: all of cluster_2 is now rouge.',
    )
    assert names()[20:30] == ['rouge'] * 10
    assert tab.get('api/questions')[0] == 30
    assert tab.get('api/likely?rows=25')[0] == dict(name='rouge', cluster=2)
    tab.send('answer', rows=[30], name='junk')
    assert names().count('junk') == 1
    assert 'junk' not in [offer['name'] for offer in tab.get('api/likely?rows=31')]


def test_two_tabs_and_a_command_lose_no_edit(server, open_tab, out, names):
    tabs = [open_tab(server.url) for _ in range(6)]
    with ThreadPoolExecutor(7) as pool, Result(out) as command:
        corrected = pool.submit(command.move, [39], 'command')
        sent = pool.map(lambda n: tabs[n].send('move', rows=[n], name=f'tab {n}')[0], range(6))
        assert (list(sent), corrected.result()) == ([200] * 6, None)
    assert [*names()[:6], names()[39]] == [*(f'tab {n}' for n in range(6)), 'command']


@pytest.mark.parametrize(
    ('action', 'content'),
    [
        ('move', dict(rows=[*range(10)], name='b')),
        ('discard', dict(rows=[0])),
        ('rename', dict(clusters=[1], name='b')),
        ('merge', dict(clusters=[2, 1])),
        ('undo', {}),
    ],
)
def test_a_stale_tab_overwrites_nothing_unseen(server, tab, open_tab, names, action, content):
    other = open_tab(server.url)
    other.send('move', rows=[0], name='a')
    other.send('rename', clusters=[1], name='green')
    before = names()
    status, message = tab.send(action, **content)
    assert (status, names()) == (409, before)
    assert 'elsewhere' in message
    assert open_tab(server.url).send(action, **content)[0] == 200
    assert names() != before


def test_rows_of_an_earlier_listing_are_refused(tab, out, data_root):
    with Result(out) as result:
        result.add(data_root / 'night/red')
    assert tab.send('discard', rows=[0])[0] == 409
    assert tab.request(f'images/{tab.state["imagesKey"]}/small/0').status == 404


def test_reading_goes_on_while_the_images_are_sorted_again(tab, monkeypatch):
    has_begun, may_end = threading.Event(), threading.Event()

    def slow_sort(now):
        has_begun.set()
        assert may_end.wait(30)
        return now

    monkeypatch.setattr(result_module, 'sort', slow_sort)
    with ThreadPoolExecutor() as pool:
        sorting = pool.submit(tab.send, 'sort')
        assert has_begun.wait(30)
        assert len(tab.get('api/images')) == 40
        may_end.set()
        assert sorting.result() == (200, 'Sorted again: 0 images changed cluster.')


def test_the_views_follow_without_holding_up_a_change(out, open_tab, monkeypatch):
    has_begun, may_end = threading.Event(), threading.Event()
    render = views.render_report

    def slow_render(*arguments):
        has_begun.set()
        assert may_end.wait(30)
        render(*arguments)

    monkeypatch.setattr(views, 'render_report', slow_render)
    monkeypatch.setattr(upkeep, 'LEAST_PAUSE', 0.01)
    with Result(out) as result, ReviewServer(result) as server:
        tab = open_tab(server.url)
        tab.send('move', rows=[0], name='first')
        assert has_begun.wait(30)
        assert table(out)[0] == 'first'
        assert tab.send('move', rows=[1], name='second')[0] == 200
        may_end.set()
    assert table(out)[:2] == ['first', 'second']
    assert 'second' in (out / 'report.html').read_text()


def test_a_table_that_cannot_be_written_is_reported_and_tried_again(out, open_tab, monkeypatch):
    def refuse(*_):
        raise PermissionError('It is open in another program')

    with Result(out) as result:
        # As after a kill: the change is saved, and the views are behind.
        result.move([0], 'first')
        monkeypatch.setattr(upkeep, 'LEAST_PAUSE', 0.01)
        monkeypatch.setattr(views, 'write_table', refuse)
        with ReviewServer(result) as server:
            tab = open_tab(server.url)
            wait_until(lambda: 'another program' in str(tab.get('api/state')['notices']))
            monkeypatch.undo()
            wait_until(lambda: not tab.get('api/state')['notices'])
            assert table(out)[0] == 'first'


def test_only_the_page_itself_is_served(server, tab, names):
    port, picture = tab.url.port, f'images/{tab.state["imagesKey"]}/small/0'
    assert tab.url.hostname == '127.0.0.1'
    for path in ('', 'static/main.js', 'api/state', picture):
        assert tab.request(path).status == 200
        assert tab.request(path, headers={'Host': f'localhost:{port}'}).status == 200
        for refused in (
            tab.request(f'/{path}'),
            tab.request(f'/wrong%C3%A9/{path}'),
            tab.request(path, headers={'Host': f'other.example:{port}'}),
            tab.request(path, headers={'Host': '[broken'}),
            tab.request(path, headers={'Origin': f'http://127.0.0.1:{port + 1}'}),
        ):
            assert refused.status == 403
            assert tab.url.path.strip('/').encode() not in refused.content
    change = dict(revision=0, rows=[0])
    assert tab.request('api/discard', change, {'Origin': 'null'}).status == 403
    assert tab.request('api/discard', change, {'Content-Type': 'text/plain'}).status == 415
    assert 'junk' not in names()
    assert "default-src 'self'" in tab.request('').headers['Content-Security-Policy']
    for path in (
        'static/../app.py',
        'static/%2e%2e/app.py',
        picture[:-1] + '40',
        picture[:-1] + '-1',
    ):
        assert tab.request(path).status == 404


def test_the_address_that_starts_the_browser_works_once(server, tab):
    ticket = '/' + server.launch_url.split('/', 3)[3]
    assert tab.request(ticket).headers['Location'] == tab.url.path
    assert tab.request(ticket).status == 403


@pytest.mark.parametrize(
    ('action', 'content', 'cause'),
    [
        ('move', dict(rows=[0], name=' '), 'A name has 1 to 200'),
        ('move', dict(rows=[0], name=''), 'A name has 1 to 200'),
        ('move', dict(rows=[0], name='half \ud83d'), 'control code'),
        ('move', dict(rows=[0]), 'lacks its name'),
        ('move', dict(rows=[], name='a'), 'Choose some images'),
        ('confirm', dict(rows=[-1]), 'no such image'),
        ('confirm', dict(rows=[10**30]), 'no such image'),
        ('confirm', dict(rows='all'), 'whole numbers'),
        ('rename', dict(clusters=[9], name='a'), 'no cluster 9'),
        ('merge', dict(clusters=[1, 1]), 'another cluster'),
        ('export', dict(folder='', format='folders'), 'Give the folder'),
        ('delete', {}, 'no such action'),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(tab, action, content, cause):
    status, message = tab.send(action, **content)
    assert status == 400
    assert cause in message
    assert tab.get('api/state?revision=0')['state'] is None


def test_images_come_through_our_reader(tmp_path, tiny_encoder, open_tab):
    (images := tmp_path / 'images').mkdir()
    pillow_heif.from_pillow(Image.new('RGB', (800, 400), 'red')).save(images / 'a.heic')
    tifffile.imwrite(images / 'b.tif', np.linspace(0, 4095, 1600).reshape(40, 40).astype(np.uint16))
    Image.new('RGB', (40, 40), 'blue').save(images / 'c.png')
    save_discovery(DiscoveryInferencer(tiny_encoder)(images), tmp_path / 'out')
    with Result(tmp_path / 'out') as result, ReviewServer(result) as server:
        tab = open_tab(server.url)

        def pixels(path):
            content = tab.request(f'images/{tab.state["imagesKey"]}/{path}').content
            return np.asarray(Image.open(BytesIO(content), formats=['JPEG']))

        assert (pixels('small/0').shape, pixels('large/0').shape) == ((160, 320, 3), (400, 800, 3))
        assert pixels('small/0').mean(axis=(0, 1)) == pytest.approx([255, 0, 0], abs=8)
        assert pixels('small/1').mean() == pytest.approx(128, abs=10)
        shutil.rmtree(images)
        assert 'Cannot read' in tab.get(f'images/{tab.state["imagesKey"]}/small/2')['error']
        assert 'no longer in' in tab.get('api/state')['notices'][0]


def test_a_port_in_use_is_refused(server, tab, out):
    with Result(out) as result, pytest.raises(InputError, match=f'port {tab.url.port}'):
        ReviewServer(result, tab.url.port)


@pytest.mark.skipif(sys.platform == 'win32', reason='it stops the command with a signal')
def test_the_command_loads_no_model_and_leaves_the_views_current(out, open_tab):
    code = 'import sys; from focus_mm.cli import main; main(sys.argv[1:]); print(*sys.modules)'
    command = [sys.executable, '-c', code, 'review', out, '--no-browser']
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            tab = open_tab(process.stdout.readline().split()[-1])
            assert len(tab.get('api/map')['row']) == 40
            tab.send('rename', clusters=[2], name='red')
            tab.send('sort')
        finally:
            process.send_signal(signal.SIGTERM)
        printed = process.stdout.read().split()
    assert process.returncode == 0
    assert table(out).count('red') == 10
    assert 'flask' in printed
    assert not {'torch', 'mmengine', 'mmpretrain', 'timm'} & set(printed)
