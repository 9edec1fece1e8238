import json
import os
import random
import shutil
import sys
from collections import Counter
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from PIL import Image
from torchvision.datasets import ImageFolder

from focus_mm.apis import DiscoveryInferencer, Result, export_clusters, save_discovery
from focus_mm.discovery.exports import writing
from focus_mm.discovery.sources import gather


@pytest.fixture
def export(out, tmp_path):
    with Result(out) as result:
        for label, colour in zip(result.discovery.labels[::10].tolist(), 'bgry', strict=True):
            result.rename(label, colour)
        result.export(tmp_path / 'export')
    return tmp_path / 'export'


def sizes(export):
    return Counter(file.parent.name for file in export.glob('*/*'))


def test_an_export_reads_back_under_its_plain_names(export, tmp_path):
    assert ImageFolder(export).classes == list('bgry')
    assert Counter(gather(tmp_path / 'images', export).labelled.values()) == sizes(export)


def test_moves_renames_merges_and_splits_become_answers(export, out, run, rows, names_of, refusal):
    (export / 'b').rename(export / 'blue')
    (export / 'y').rename(export / 'r/was yellow')
    (export / 'lime').mkdir()
    for number in range(3):
        (export / f'g/{number}.png').rename(export / f'lime/new name {number}.png')
    (export / 'g/notes.txt').write_text('mine')
    assert 'focus-mm correct' in refusal('add', out, out.parent / 'images', '--export', export)
    ids = rows()['blue/0.png']['cluster']
    run('correct', out, export, '--export', export)
    assert (names_of('blue'), names_of('yellow'), names_of('green')) == (
        {'blue'},
        {'r'},
        {'g', 'lime'},
    )
    assert rows()['blue/0.png']['cluster'] == ids
    assert len(list(export.rglob('*.png'))) == 40
    run('undo', out)
    run('correct', out, export, '--export', export)
    assert sizes(export) == dict(b=10, g=11, r=10, y=10)
    assert (export / 'g/notes.txt').read_text() == 'mine'


def test_a_folder_can_be_respelt(export, out, run, names_of):
    for old, new in (('b', 'sky blue'), ('sky blue', 'Sky_Blue')):
        (export / old).rename(export / new)
        run('correct', out, export, '--export', export)
        assert (names_of('blue'), sizes(export)[new]) == ({new}, 10)
    run('undo', out, '--export', export)
    assert sizes(export)['sky blue'] == 10


def test_a_deleted_copy_is_pointed_out(export, out, run, capsys, names_of):
    (export / 'b/3.png').unlink()
    run('correct', out, export)
    assert 'stay as they were: blue/3.png' in capsys.readouterr().out
    assert names_of('blue') == {'b'}


def test_neither_its_own_export_nor_a_table_is_added_to_a_result(export, out, refusal):
    assert 'is an export of this result' in refusal('add', out, export / 'b')
    assert 'Nothing was added' in refusal('add', out, out / 'clusters.csv')


def test_an_image_in_two_folders_or_in_none_is_refused(export, out, refusal):
    shutil.copy(export / 'b/0.png', export / 'g/copy.png')
    assert 'the same image is also' in refusal('correct', out, export)
    (export / 'g/copy.png').unlink()
    (export / 'b/0.png').rename(export / '0.png')
    assert 'in no class folder' in refusal('correct', out, export)


def test_an_update_leaves_a_file_that_the_user_changed(export, out):
    (export / 'b/0.png').write_text('retouched')
    with Result(out) as result:
        result.move([0, 1], 'g')
        result.export(export)
    assert (export / 'b/0.png').read_text() == 'retouched'
    assert sizes(export) == dict(b=9, g=12, r=10, y=10)


def test_an_interrupted_update_is_not_taken_for_the_users_moves(export, out, monkeypatch):
    place, calls = writing._place, iter(range(100))

    def fail_midway(*arguments):
        if next(calls) == 5:
            raise KeyboardInterrupt
        place(*arguments)

    monkeypatch.setattr(writing, '_place', fail_midway)
    with Result(out) as result:
        result.move(range(10), 'navy')
        with pytest.raises(KeyboardInterrupt):
            result.export(export)
        assert result.correct(export) == 0
        result.export(export)
    assert sizes(export) == dict(navy=10, g=10, r=10, y=10)
    assert not (export / 'b').exists()


def test_the_formats_of_other_tools_name_every_copy(out, tmp_path):
    with Result(out) as result:
        result.move([0], '<a> & "b"')
        result.move([1], '$5 note')
        result.export(tmp_path / 'fiftyone', 'fiftyone')
        result.export(tmp_path / 'studio', 'label-studio')
        truth = {
            result.discovery.images.file(n).read_bytes(): result.discovery[n]['name']
            for n in range(40)
        }
    labels = json.loads((tmp_path / 'fiftyone/labels.json').read_text())['labels']
    files = (tmp_path / 'fiftyone/data').iterdir()
    assert {file.read_bytes(): labels[file.stem]['label'] for file in files} == truth
    tasks = json.loads((tmp_path / 'studio/tasks.json').read_text())
    assert truth == {
        (tmp_path / unquote(task['data']['image'].partition('?d=')[2])).read_bytes(): choice
        for task in tasks
        for choice in task['predictions'][0]['result'][0]['value']['choices']
    }
    choices = list(ElementTree.parse(tmp_path / 'studio/config.xml').iter('Choice'))
    assert {each.get('alias', each.get('value')) for each in choices} == set(truth.values())
    assert not any('$5' in each.get('value') for each in choices)


@pytest.mark.parametrize('layout', ['fiftyone', 'label-studio'])
def test_other_tools_get_only_files_that_they_can_show(tmp_path, tiny_encoder, layout):
    (images := tmp_path / 'images').mkdir()
    for name, kind in {'a.jpg': 'JPEG', 'a.tif': 'TIFF', 'b.webp': 'WEBP', 'c': 'PNG'}.items():
        Image.new('RGB', (40, 30), 'red' if name == 'a.tif' else 'blue').save(images / name, kind)
    found = DiscoveryInferencer(tiny_encoder)(images)
    export = tmp_path / 'export'
    for _ in range(2):
        assert export_clusters(found, export, layout) == []
        assert {file.name for file in export.glob('data/*')} == {
            'a.jpg',
            'a_2.jpg',
            'b.jpg',
            'c.jpg',
        }
    with Image.open(export / 'data/a_2.jpg', formats=['JPEG']) as image:
        assert image.getpixel((39, 29)) == pytest.approx((255, 0, 0), abs=3)
    assert (export / 'data/a.jpg').read_bytes() == (images / 'a.jpg').read_bytes()
    assert not list(export.glob('.draft-*'))


@pytest.mark.parametrize('seed', range(3))
def test_each_input_appears_once_whatever_its_name(tmp_path, tiny_encoder, rows, seed):
    chance = random.Random(seed)
    parts = [*'aA -=+@\'",;%\\*?\n猫é', 'e\u0301', '007', 'CON', '%2F', 'x' * 120]
    parts += [os.fsdecode(b'\xe9')] * (sys.platform == 'linux')

    def odd_name():
        return ''.join(chance.choices(parts, k=chance.randint(1, 2)))

    files = {tmp_path / 'in' / odd_name() / f'{odd_name()}.png' for _ in range(30)}
    for number, file in enumerate(sorted(files)):
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.new('RGB', (8, 8), (8 * number, 255 - 8 * number, 99)).save(file)
    contents = sorted(file.read_bytes() for file in files)
    save_discovery(DiscoveryInferencer(tiny_encoder)(tmp_path / 'in'), tmp_path / 'odd')
    with Result(tmp_path / 'odd') as result:
        for row in range(0, len(files), 2):
            result.move([row], f'{odd_name()}.'.replace('\n', ''))
        result.write_views()
        result.export(tmp_path / 'export')
        names = Counter(row['name'] for row in result.discovery)
        assert (
            result.correct(tmp_path / 'odd/clusters.csv')
            == result.correct(tmp_path / 'export')
            == 0
        )
    listed = rows(tmp_path / 'odd')
    assert sorted((tmp_path / 'in' / path).read_bytes() for path in listed) == contents
    assert sorted(file.read_bytes() for file in tmp_path.glob('export/*/*')) == contents
    assert Counter(gather(tmp_path / 'in', tmp_path / 'export').labelled.values()) == names
