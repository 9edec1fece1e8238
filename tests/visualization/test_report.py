"""The report, read as a browser would read it."""

import base64
import html
import json
import os
import re
import shutil
import subprocess
from functools import partial
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from focus_mm.clustering import CountSearch
from focus_mm.visualization import (
    ClusterInfo,
    embedding_map,
    galleries,
    make_thumbnails,
    report,
    write_report,
)

MARKUP = '"><script>alert(1)</script><img src=x>{{ 7 * 7 }}&amp;'


def blobs(sizes):
    """Arguments for well separated clusters, in which confidence rises with the index."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    rng = np.random.default_rng(0)
    return dict(
        paths=[f'{index}.jpg' for index in range(len(labels))],
        embeddings=rng.normal(rng.normal(size=(len(sizes), 8))[labels], 0.05),
        labels=labels,
        confidence=np.linspace(0, 1, len(labels)),
        clusters={n: ClusterInfo(f'group {n}', 'novel', None) for n in range(len(sizes))},
        verdict=SimpleNamespace(grade='good', reasons=['Sure.'], next_step='Export.'),
        facts={'Folder': 'photos'},
        search=None,
        skipped=[],
    )


def evidence(**changes):
    fields = dict(candidates=[4, 2, 3], scores=[0.1, 0.5, 0.3], criterion='Gap', on_bound=False)
    return CountSearch(**fields | changes)


def visible_text(page):
    body = page.partition('<body>')[2]
    return ' '.join(html.unescape(re.sub(r'<[^>]*>', ' ', body)).split())


def shown_images(page):
    return [int(index) for index in re.findall(r'alt="(\d+)\.jpg"', page)]


@pytest.fixture
def render(tmp_path):
    def grey(index):
        return Image.new('L', (30, 20), 8 * index % 256).convert('RGB')

    def write_and_read(sizes, load_image=grey, **changes):
        if isinstance(changes.get('clusters'), list):
            changes['clusters'] = dict(enumerate(changes['clusters']))
        thumbnails = partial(make_thumbnails, load_image=load_image)
        write_report(tmp_path / 'report.html', thumbnails=thumbnails, **blobs(sizes) | changes)
        return (tmp_path / 'report.html').read_text(encoding='utf-8')

    return write_and_read


def test_galleries_run_from_the_largest_and_show_both_extremes(render):
    page = render([10, 20])
    larger = [*range(29, 21, -1), 10, 11, 12, 13]
    smaller = [*range(9, 1, -1), 0, 1]
    assert shown_images(page) == larger + smaller
    assert 'Showing 22 of 30 images' in visible_text(page)
    for data, index in re.findall(r'base64,([^"]+)" alt="(\d+)\.jpg"', page):
        thumbnail = np.asarray(Image.open(BytesIO(base64.b64decode(data))))
        assert thumbnail.mean() == pytest.approx(8 * int(index), abs=3)


def test_known_and_novel_are_counted_and_the_nearest_class_is_named(render):
    clusters = [ClusterInfo('dog', 'known', 'dog'), ClusterInfo('new', 'novel', 'wolf')]
    text = visible_text(render([2, 1], clusters=clusters))
    assert '1 known 2 images 1 novel 1 image ' in text
    assert 'nearest known: wolf' in text


def test_without_labelled_images_nothing_is_called_known_or_novel(render):
    assert not re.search('known|novel', visible_text(render([2, 1])), re.IGNORECASE)


@pytest.mark.filterwarnings('error')
@pytest.mark.parametrize('sizes', [[1], [2], [1, 1, 1], [4], [2, 0, 3]], ids=str)
@pytest.mark.parametrize('identical', [False, True])
def test_the_smallest_inputs_are_shown_whole(render, sizes, identical):
    changes = {'embeddings': np.ones((sum(sizes), 8))} if identical else {}
    page = render(sizes, search=evidence(candidates=[len(sizes)], scores=[0.0]), **changes)
    assert sorted(shown_images(page)) == list(range(sum(sizes)))
    assert len(re.findall(r'M[\d.]+ [\d.]+h0', page)) == sum(sizes)
    assert not re.search('sample|Showing', visible_text(page))


def test_a_large_run_is_capped_and_says_so(render, monkeypatch):
    monkeypatch.setattr(embedding_map, 'MAX_POINTS', 60)
    monkeypatch.setattr(galleries, 'MAX_GALLERIES', 20)
    monkeypatch.setattr(galleries, 'MAX_DETAILED_GALLERIES', 10)
    monkeypatch.setattr(report, 'MAX_SKIPPED', 5)
    loaded = []

    def load_image(index):
        loaded.append(index)
        return Image.new('RGB', (4, 4))

    page = render([2000] * 50, load_image=load_image, skipped=[('bad.jpg', 'truncated')] * 9)
    assert sorted(loaded) == sorted(shown_images(page))
    assert len(loaded) == 20 * 8
    assert len(re.findall(r'M[\d.]+ [\d.]+h0', page)) == 60
    assert page.count('bad.jpg') == 5
    for notice in ('60 of the 100,000 images', '20 largest of 50 clusters', 'first 5 of 9'):
        assert notice in visible_text(page)


def test_the_verdict_and_the_suggestions_are_shown(render):
    verdict = SimpleNamespace(grade='poor', reasons=['One.', MARKUP], next_step='Label some.')
    clusters = {7: ClusterInfo('novel_7', 'novel', None, 'cat, kitty')}
    text = visible_text(render([2], verdict=verdict, clusters=clusters, labels=np.array([7, 7])))
    assert f'Verdict: poor One. {MARKUP} Next: Label some.' in text
    assert 'Cluster 7 · 2 images · looks like: cat, kitty' in text


def test_the_chart_sorts_candidates_and_omits_those_without_a_score(render):
    search = evidence(candidates=np.array([6, 2, 1, 3]), scores=np.array([0.1, 0.5, np.nan, 0.3]))
    page = render([1, 1, 1], search=search)
    assert 'points="0.0,0.0 25.0,50.0 100.0,100.0 "' in page
    assert '<line class="chosen" x1="25.0%"' in page


@pytest.mark.parametrize(
    ('search', 'note'),
    [(None, 'given, not estimated'), (evidence(candidates=[], scores=[]), 'could be scored')],
)
def test_without_scores_there_is_a_note_and_no_chart(render, search, note):
    page = render([1], search=search)
    assert note in visible_text(page)
    assert '<polyline' not in page


def test_an_image_that_no_longer_loads_leaves_a_marked_gap(render, tmp_path):
    page = render([1], load_image=lambda index: Image.open(tmp_path / 'removed.jpg'))
    assert 'title="0.jpg">Could not be read' in page


def test_markup_and_undecodable_names_stay_text(render):
    page = render(
        [1, 1],
        paths=[MARKUP, b'caf\xe9.jpg'.decode(errors='surrogateescape')],
        clusters=[ClusterInfo(MARKUP, 'known', MARKUP), ClusterInfo('猫', 'novel', MARKUP)],
        facts={MARKUP: MARKUP},
        search=evidence(criterion=MARKUP),
        skipped=[(MARKUP, MARKUP)],
    )
    assert '<script' not in page and '<img src=x' not in page
    assert f'nearest known: {MARKUP}' in visible_text(page)
    assert r'alt="caf\udce9.jpg"' in page and '猫' in page


@pytest.mark.parametrize(
    ('changes', 'cause'),
    [
        ({'paths': ['a.jpg']}, 'Got 1 paths, 2 embeddings'),
        ({'labels': np.array([0, 1])}, 'Every label'),
    ],
)
def test_arguments_that_disagree_are_refused(render, changes, cause):
    with pytest.raises(ValueError, match=cause):
        render([2], **changes)


# The report runs no script, so a page that frames it at the width of a phone inspects it.
INSPECTOR = """<!doctype html><pre></pre>
<iframe src="report.html" width="340" height="4000"></iframe>
<script>
onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const findings = {
    names: all('h3').map(heading => heading.textContent),
    imageWidths: [...new Set(all('img').map(image => image.naturalWidth))],
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    deadLinks: all('a').filter(link => !page.querySelector(link.hash)).length,
    outsideSources: all('[src]:not([src^="data:"]), link, script').length,
  };
  page.querySelector('#only-novel').click();
  findings.novel = all('article').filter(card => card.checkVisibility()).map(card => card.id);
  document.querySelector('pre').textContent = JSON.stringify(findings);
};
</script>"""


@pytest.mark.skipif(not shutil.which('chromium'), reason='chromium is not on PATH')
def test_the_page_works_offline_on_a_narrow_screen(render, tmp_path):
    long_name = 'W' * 200
    render(
        [15, 5],
        clusters=[ClusterInfo(MARKUP, 'known', MARKUP), ClusterInfo(long_name, 'novel', MARKUP)],
        facts={'Folder': long_name},
        search=evidence(on_bound=True),
        skipped=[(long_name, MARKUP)],
    )
    inspector = tmp_path / 'inspector.html'
    inspector.write_text(INSPECTOR)
    is_root = hasattr(os, 'geteuid') and os.geteuid() == 0
    command = [
        *('chromium', '--headless', '--disable-gpu', '--disable-quic', '--no-first-run'),
        *('--disable-background-networking', '--disable-component-update', '--disable-sync'),
        *(['--no-sandbox'] if is_root else []),
        *(f'--user-data-dir={tmp_path / "profile"}', '--allow-file-access-from-files'),
        *('--blink-settings=lazyLoadEnabled=false', '--dump-dom', inspector.as_uri()),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert json.loads(html.unescape(re.search('<pre>(.*)</pre>', dom)[1])) == {
        'names': [MARKUP, long_name],
        'imageWidths': [30],
        'overflow': 0,
        'deadLinks': 0,
        'outsideSources': 0,
        'novel': ['cluster-1'],
    }
