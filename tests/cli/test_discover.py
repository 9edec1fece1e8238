import csv
import os
import shutil

import numpy as np
import pytest

from focus_mm.cli import main


@pytest.fixture
def images(tmp_path, data_root):
    return shutil.copytree(data_root / 'drawing', tmp_path / 'images')


@pytest.fixture
def command(tmp_path, images, tiny_weights):
    return ['discover', images, '--out', tmp_path / 'out', '--backbone', tiny_weights]


def run(*arguments):
    main([str(argument) for argument in arguments])


def table(file):
    with file.open(newline='', encoding='utf-8') as stream:
        return list(csv.DictReader(stream))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob('*') if path.is_file()}


def names_by_class(rows):
    return {(row['path'].split('/')[0], row['name']) for row in rows if row['status'] == 'known'}


def test_a_folder_becomes_the_four_files(tmp_path, command, images, data_root, capsys):
    (images / 'broken.jpg').touch()
    (images / 'gone.png').symlink_to('nowhere')
    run(*command, '--labelled', data_root / 'photo', '--num-clusters', 4)
    assert 'Images: 32. Clusters: 4 (given). Known: 2. Novel: 2.' in capsys.readouterr().out
    rows = table(tmp_path / 'out/clusters.csv')
    assert list(rows[0]) == ['path', 'cluster', 'name', 'status', 'confidence']
    assert len({(row['path'].split('/')[0], row['cluster']) for row in rows}) == 4
    assert names_by_class(rows) == {('blue', 'blue'), ('green', 'green')}
    skipped = table(tmp_path / 'out/skipped.csv')
    assert sorted(row['path'] for row in skipped) == ['broken.jpg', 'gone.png']
    with np.load(tmp_path / 'out/embeddings.npz') as stored:
        assert stored['paths'].tolist() == [row['path'] for row in rows]
        assert stored['embeddings'].shape == (32, 64)
    page = (tmp_path / 'out/report.html').read_text()
    assert 'broken.jpg' in page
    assert str(tmp_path) not in page


def test_export_copies_every_image_and_changes_none(tmp_path, command, images, refusal):
    before = contents(images)
    run(*command, '--num-clusters', 2, '--export', images / 'sorted')
    copies = list((images / 'sorted').glob('*/*.png'))
    assert sorted(path.read_bytes() for path in copies) == sorted(before.values())
    assert {path.parent.name for path in copies} == {'0_cluster_0', '1_cluster_1'}
    assert before.items() <= contents(images).items()
    assert 'not empty' in refusal(*command, '--export', images / 'sorted')
    run(*command)
    assert len(table(tmp_path / 'out/clusters.csv')) == 32


def test_names_stay_text_in_a_spreadsheet_and_on_the_page(tmp_path, command, images, data_root):
    labelled = shutil.copytree(data_root / 'photo', tmp_path / 'labelled')
    (labelled / 'blue').rename(labelled / '=1+<i>')
    for number, name in enumerate(['=cmd|x.png', 'a,"b"\nü.png', os.fsdecode(b'caf\xe9.png')]):
        (images / f'blue/{number}.png').rename(images / name)
    run(*command, '--labelled', labelled, '--num-clusters', 4, '--export', tmp_path / 'sorted')
    names = {row['path']: row['name'] for row in table(tmp_path / 'out/clusters.csv')}
    assert names['./=cmd|x.png'] == names['a,"b"\nü.png'] == "'=1+<i>"
    assert len(names) == 32
    assert '=1+&lt;i&gt;' in (tmp_path / 'out/report.html').read_text()


def test_train_keeps_a_checkpoint_that_is_enough_later(tmp_path, command, images, data_root):
    labelled = shutil.copytree(data_root / 'photo', tmp_path / 'labelled')
    run(*command, '--labelled', labelled, '--train', '--num-clusters', 4)
    (checkpoint,) = (tmp_path / 'out/train').glob('*.pth')
    shutil.rmtree(labelled)
    run('discover', images, '--out', tmp_path, '--checkpoint', checkpoint, '--num-clusters', 4)
    rows = table(tmp_path / 'clusters.csv')
    assert rows == table(tmp_path / 'out/clusters.csv')
    assert names_by_class(rows) == {('blue', 'blue'), ('green', 'green')}


@pytest.mark.parametrize('count', [1, 12])
def test_identical_images_are_one_cluster(tmp_path, command, images, data_root, count):
    shutil.rmtree(images)
    images.mkdir()
    for number in range(count):
        shutil.copy(data_root / 'night/red/0.png', images / f'{number}.png')
    run(*command)
    assert [row['cluster'] for row in table(tmp_path / 'out/clusters.csv')] == ['0'] * count


def test_train_learns_classes_that_the_backbone_confuses(tmp_path, command, data_root, monkeypatch):
    monkeypatch.setattr('focus_mm.apis.fine_tuning._STEPS', 12)
    labelled = shutil.copytree(data_root / 'photo', tmp_path / 'labelled')
    for number in range(0, 8, 2):
        (labelled / f'blue/{number}.png').rename(labelled / f'green/blue_{number}.png')
    shutil.copy(labelled / 'blue/1.png', labelled / 'loose.png')
    run(*command, '--labelled', labelled)
    assert 'no class folder' in table(tmp_path / 'out/skipped.csv')[0]['reason']
    run(*command, '--labelled', labelled, '--train')
    assert (tmp_path / 'out/train/epoch_12.pth').exists()
    with np.load(tmp_path / 'out/embeddings.npz') as stored:
        assert stored['embeddings'].shape == (32, 2 * 64)


def test_bad_input_gets_one_line(tmp_path, command, images, make_domain, refusal):
    assert '33 clusters of 32 images' in refusal(*command, '--num-clusters', 33)
    assert '--train needs --labelled' in refusal(*command, '--train')
    assert 'folder of images a class' in refusal(*command, '--labelled', images / 'red')
    lone = make_domain(tmp_path / 'lone', count=1)
    assert 'more than one image' in refusal(*command, '--train', '--labelled', lone)
    assert 'is not a folder' in refusal(*command, '--labelled', tmp_path / 'nowhere')
    shutil.rmtree(images)
    assert 'is not a folder' in refusal(*command)
    images.mkdir()
    assert 'No images in' in refusal(*command)
    (images / 'a.png').touch()
    assert 'No image could be read' in refusal(*command)
