"""Follow each guide from top to bottom, as its Markdown stands."""

import csv
import json
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock, patch

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from focus_mm.cli import main, review
from focus_mm.datasets import pictograms
from focus_mm.registry import MODELS

GUIDES = Path(__file__).parents[2] / 'docs/guides'
# A block is a file if the sentence before it ends with the file's name.
BLOCK = re.compile(r'(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```', re.DOTALL)


@pytest.fixture
def follow(in_miniature, monkeypatch, tiny_weights):
    def run(words):
        match words:
            case ['PYTHONPATH=.', *rest]:
                monkeypatch.syspath_prepend(in_miniature)
                run(rest)
            case ['python', file]:
                runpy.run_path(file)
            case ['focus-mm', 'benchmark', *rest]:
                main(['benchmark', *rest, '--backbone', tiny_weights, '--seeds', '0'])
            case ['focus-mm', 'review', *rest]:
                # Ctrl+C comes at once, and this process keeps its own settings.
                clock = Mock(sleep=Mock(side_effect=KeyboardInterrupt))
                with patch.multiple(review, time=clock, sys=Mock()), patch('signal.signal'):
                    main(['review', *rest, '--no-browser'])
            case ['focus-mm', *rest]:
                main(rest)
            case ['mv', *_]:
                subprocess.run(words, check=True)
            case _:
                assert 'tensorboard' in words

    def follow(guide, until=None):
        text = (GUIDES / guide).read_text(encoding='utf-8')
        for name, kind, content in BLOCK.findall(text[: until and text.index(until)]):
            if kind != 'bash':
                Path(name).write_text(content)
                continue
            for line in content.replace('\\\n', ' ').splitlines():
                run(shlex.split(line, comments=True))

    return follow


@pytest.fixture
def few_pictograms(monkeypatch):
    """Four of each kind, which make one step an epoch."""
    draw = pictograms.write_pictograms
    monkeypatch.setattr(pictograms, 'write_pictograms', lambda root, count: draw(root, 4))


def read_rows(file):
    with Path(file).open(newline='', encoding='utf-8') as stream:
        return list(csv.DictReader(stream))


def test_sort_a_folder(follow):
    follow('sort.md')
    names = {row['path']: row['name'] for row in read_rows('results/clusters.csv')}
    assert len(names) == 230
    assert '../../next_week/sketched/cat/000.png' in names
    # The first was answered in a table, and the second renamed in the export.
    assert (names['gear/006.png'], names['horse/017.png']) == ('gear', 'horse')
    assert {folder.name for folder in Path('sorted').glob('[!.]*')} == set(names.values())
    assert len(json.loads(Path('for_fiftyone/labels.json').read_bytes())['labels']) == len(names)


def test_train_and_compare(follow, few_pictograms):
    follow('train.md')
    for run in ('mine', 'frozen', 'apl'):
        scores = json.loads(Path('work_dirs', run, 'results.json').read_bytes())
        assert scores['meta']['split']['novel'] == sorted(pictograms.NOVEL)
    assert 'APLNeck' in Path('work_dirs/apl/config.py').read_text()
    events = min(Path('work_dirs/mine').rglob('events.out.tfevents.*'))
    assert len(EventAccumulator(str(events)).Reload().Scalars('loss')) == 4
    table = Path('work_dirs/sweeps/compare.md').read_text(encoding='utf-8')
    for row in ('Frozen', 'GCD', 'Mine'):
        assert re.search(rf'\| {row} \| 1\b', table)


def test_add_a_neck_and_a_method(follow, few_pictograms, monkeypatch):
    # So that the guide's classes and modules are gone afterwards.
    monkeypatch.setattr(MODELS, '_module_dict', dict(MODELS.module_dict))
    for name in ('my_neck', 'my_head'):
        monkeypatch.setitem(sys.modules, name, None)
        del sys.modules[name]
    follow('train.md', until='## 3.')
    follow('extend.md')
    saved = torch.load('work_dirs/supcon/epoch_4.pth')
    assert saved['focus_mm']['model']['head']['type'] == 'focus_mm.SupConHead'
    assert 'neck.project.weight' in saved['state_dict']
    assert len(read_rows('results/clusters.csv')) == 40
