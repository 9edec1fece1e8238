import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from focus_mm.apis import DiscoveryInferencer, Result, save_adapter
from focus_mm.clustering.geometry import unit_rows
from focus_mm.discovery import embedding
from focus_mm.discovery.adapting.learning import fit_adapter
from focus_mm.discovery.records import Joint, Member
from focus_mm.errors import InputError
from focus_mm.evaluation import score_clusters

TINTS = dict(blue=(-1, -1, 2), green=(-1, 2, -1), red=(2, -1, -1), yellow=(1, 1, -2))


@pytest.fixture(scope='module')
def lit(tmp_path_factory):
    """Four faint tints, each lit from any side, so that a frozen encoder sorts by the light."""
    folder, random = tmp_path_factory.mktemp('lit'), np.random.default_rng(0)
    across = np.stack(np.meshgrid(*[np.linspace(-1, 1, 32)] * 2), axis=-1)
    for name, tint in TINTS.items():
        (folder / name).mkdir()
        for number in range(52):
            light = 128 + 45 * across @ random.uniform(-1, 1, 2)
            pixels = light[..., None] + np.array(tint) + random.normal(0, 1, (32, 32, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / name / f'{number}.png')
    return folder


@pytest.fixture
def discover(run, lit, tiny_encoder, tmp_path, rows):
    def discover(out, *options, images=lit, backbone=('--backbone', tiny_encoder)):
        run('discover', images, '--out', tmp_path / out, '--num-clusters', 4, *backbone, *options)
        return rows(tmp_path / out)

    return discover


def accuracy(rows):
    classes = np.array([list(TINTS).index(Path(path).parent.name) for path in rows])
    clusters = np.array([int(row['cluster']) for row in rows.values()])
    return score_clusters(classes, clusters, classes < 2)['all']


def test_training_finds_the_categories_that_the_frozen_encoder_misses(discover):
    assert accuracy(discover('frozen')) < 65
    assert accuracy(discover('trained', '--train')) > 90


def test_training_spares_categories_that_are_colours(tmp_path, discover, make_domain):
    discs = make_domain(tmp_path / 'discs', count=50)
    assert accuracy(discover('trained', '--train', images=discs)) == 100


def test_an_alteration_that_blurs_the_categories_is_left_out():
    random = np.random.default_rng(0)
    points = np.eye(32)[np.arange(8).repeat(30)] + random.normal(0, 0.05, (240, 32))
    points[:, 8:12] += random.normal(0, 0.6, (240, 4))
    points = unit_rows(points).astype(np.float32)
    of_classes, of_noise = (
        np.diag(np.isin(np.arange(32), axes) / 4) for axes in ([0, 1, 2, 3], [8, 9, 10, 11])
    )
    np.testing.assert_array_equal(fit_adapter([of_classes], 240, points), np.eye(32))
    kept = np.diag(fit_adapter([of_classes, of_noise], 240, points))
    assert kept[:4].min() > 0.8 > 0.3 > kept[8:12].max()


def test_scrambled_folders_give_the_same_weights(tmp_path, lit, tiny_encoder):
    files = sorted(lit.glob('*/*.png'))
    for number, file in zip(np.random.default_rng(0).permutation(208), files, strict=True):
        (folder := tmp_path / f'class_{number % 3}').mkdir(exist_ok=True)
        shutil.copy(file, folder / f'{number}.png')
    inferencer = DiscoveryInferencer(tiny_encoder, amp=False)
    plain, scrambled = (inferencer(each, train=True).joint.adapter for each in (lit, tmp_path))
    assert np.abs(plain - np.eye(64)).max() > 0.1
    np.testing.assert_allclose(scrambled, plain, atol=1e-3)


def test_the_checkpoint_names_the_classes_by_itself(tmp_path, discover, lit, answers):
    table = answers({lit / name / f'{n}.png': name for name in ('red', 'blue') for n in range(8)})
    discover('first', '--train', '--labelled', table)
    checkpoint = tmp_path / 'first/train/adapter.npz'
    later = discover('later', '--checkpoint', checkpoint, backbone=())
    assert accuracy(later) > 90
    is_right = [row['name'] == 'red' for path, row in later.items() if path.startswith('red')]
    assert np.mean(is_right) > 0.9
    assert not (tmp_path / 'later/train').exists()


def test_added_images_pass_through_the_adapter_without_the_checkpoint(tmp_path, discover, lit):
    images = shutil.copytree(lit, tmp_path / 'own', ignore=shutil.ignore_patterns('7.png'))
    discover('trained', '--train', images=images)
    expected = DiscoveryInferencer(pretrained=tmp_path / 'trained/train/adapter.npz')(lit)
    shutil.rmtree(tmp_path / 'trained/train')
    with Result(tmp_path / 'trained') as result:
        assert result.add([lit / 'red/7.png']) == 1
        row = expected.paths.index('red/7.png')
        assert result.discovery.embeddings[-1] @ expected.embeddings[row] > 0.9999


def test_words_are_compared_with_the_frozen_vectors():
    random = np.random.default_rng(0)
    members = Member('a', '', 3, 0.5, 0.6, False), Member('b', '', 5, 0.5, 0.8, True)
    joint = Joint(members, None, np.eye(8) + random.normal(0, 0.2, (8, 8)))
    a, b = (each / np.linalg.norm(each) for each in np.split(random.normal(size=(1, 8)), [3], 1))
    adapted = joint.adapted(np.hstack([a, b]) * joint.factors)
    np.testing.assert_allclose(joint.for_words(adapted), b, atol=1e-6)


def test_unreadable_files_are_listed_and_another_run_keeps_the_checkpoint(tmp_path, discover, lit):
    images = shutil.copytree(lit, tmp_path / 'own')
    (images / 'red/0.png').write_bytes(b'broken')
    for _ in range(2):
        assert len(discover('trained', '--train', images=images)) == 207
    with (tmp_path / 'trained/skipped.csv').open(newline='') as stream:
        assert [row['path'] for row in csv.DictReader(stream)] == ['red/0.png']
    (first,) = (file.read_bytes() for file in tmp_path.glob('trained/train/*.npz'))
    (images / 'red/1.png').unlink()
    discover('trained', '--train', images=images)
    assert [file.read_bytes() for file in tmp_path.glob('trained/train/adapter_*')] == [first]


def test_a_small_folder_is_sorted_as_without_training(discover, data_root, capsys):
    images = data_root / 'drawing'
    assert discover('trained', '--train', images=images) == discover('frozen', images=images)
    assert 'needs 200 images' in capsys.readouterr().out


def test_a_datasets_own_train_folder_is_refused_before_any_work(
    tmp_path, make_domain, refusal, lit, monkeypatch
):
    labelled = make_domain(tmp_path / 'set/train', count=2)
    before = sorted(tmp_path.rglob('*'))
    monkeypatch.delattr(embedding, 'compute_together')
    command = 'discover', lit, '--labelled', labelled, '--out', tmp_path / 'set', '--train'
    assert 'did not make' in refusal(*command)
    assert sorted(tmp_path.rglob('*')) == before


def test_a_wrong_use_of_a_checkpoint_is_refused(tmp_path, lit, tiny_encoder):
    inferencer = DiscoveryInferencer(tiny_encoder)
    with pytest.raises(InputError, match='train=True'):
        save_adapter(inferencer(lit), tmp_path / 'train')
    file = save_adapter(inferencer(lit, train=True), tmp_path / 'train')
    with pytest.raises(InputError, match='its own encoders'):
        DiscoveryInferencer(tiny_encoder, file)
    with pytest.raises(InputError, match='already'):
        DiscoveryInferencer(pretrained=file)(lit, train=True)
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(InputError, match='damaged'):
        DiscoveryInferencer(pretrained=file)
