"""A generated domain follows its source, and nothing is lost on the way."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from focus_mm.cli import main
from focus_mm.datasets import TriDomainDataset
from focus_mm.generation import Shard, generate_domains


def sketch(root, **options):
    return generate_domains(root, ['sketch'], **options)


def scored(root):
    dataset = TriDomainDataset(root, 'real', 'test')
    records = [dataset.get_data_info(index) for index in range(len(dataset))]
    files = [Path(each['img_path']) for each in records if not each['is_reference']]
    return sorted(file.relative_to(root / 'sketch').as_posix() for file in files), dataset.metainfo


def remove_stamps(root):
    """Leave the domain as release 0.2.0 wrote it."""
    for file in (root / 'sketch').rglob('*.png'):
        Image.open(file).copy().save(file)


def repaint(file):
    Image.effect_noise((48, 40), 60).save(file)
    os.utime(file, (file.stat().st_atime, file.stat().st_mtime + 5))


def change_the_source(root):
    (root / 'real/red/0.png').rename(root / 'real/blue/was red.png')
    (root / 'real/blue/0.png').unlink()
    repaint(root / 'real/blue/1.png')


@pytest.mark.parametrize('shards', [1, 3])
def test_after_a_rerun_the_domain_is_what_a_first_run_would_make(root, tmp_path, files_in, shards):
    sketch(root)
    before = files_in(root / 'sketch')
    change_the_source(root)
    outcomes = [sketch(root, shard=Shard(index, shards)) for index in range(shards)]
    assert np.sum([(each.written, each.present) for each in outcomes], axis=0).tolist() == [2, 1]
    shutil.copytree(root / 'real', tmp_path / 'fresh/real')
    sketch(tmp_path / 'fresh')
    assert files_in(root / 'sketch') == files_in(tmp_path / 'fresh/sketch')
    kept = {name: before[name] for name in ('blue/0.png', 'blue/1.png', 'red/0.png')}
    assert files_in(root / '.set-aside/sketch') == kept
    assert scored(root)[1]['marks'] == ['filter domain']


def test_stale_copies_are_left_out_of_the_scores_with_a_mark_and_a_warning(root, caplog):
    sketch(root)
    change_the_source(root)
    files, meta = scored(root)
    assert files == ['red/1.png']
    assert {'out-of-date domain', 'partial'} <= set(meta['marks'])
    assert '3 of its images are left out' in caplog.text


def test_a_copy_of_a_stale_copy_is_stale(root):
    generate_domains(root, ['painting'])
    sketch(root, source='painting')
    change_the_source(root)
    dataset = TriDomainDataset(root, 'real', 'test', targets='sketch')
    assert sum(not dataset.get_data_info(n)['is_reference'] for n in range(len(dataset))) == 1


def test_a_renamed_class_is_not_scored_as_novel_but_one_taken_out_is(root):
    sketch(root)
    (root / 'real/red').rename(root / 'real/scarlet')
    assert scored(root)[1]['classes'] == ['blue', 'scarlet']
    shutil.rmtree(root / 'real/scarlet')
    files, meta = scored(root)
    assert (len(files), meta['classes']) == (4, ['blue', 'red'])
    assert 'out-of-date domain' in meta['marks']
    sketch(root)
    assert not (root / 'sketch/red').exists()


@pytest.mark.parametrize('is_old', [False, True])
def test_a_copied_data_root_or_a_respelt_class_changes_nothing(root, tmp_path, files_in, is_old):
    sketch(root)
    if is_old:
        remove_stamps(root)
    other = shutil.copytree(root, tmp_path / 'other')
    for file in other.glob('real/*/*'):
        os.utime(file, (0, file.stat().st_mtime + 100))
    (other / 'real/red').rename(other / 'real/Red')
    assert scored(other)[1]['marks'] == ['filter domain']
    outcome = sketch(other)
    assert (outcome.written, outcome.present, outcome.set_aside) == (0, 4, [])
    assert files_in(root / 'sketch').items() <= files_in(other / 'sketch').items()


def test_a_domain_without_stamps_is_taken_over(root):
    sketch(root)
    remove_stamps(root)
    (root / 'real/red/0.png').rename(root / 'real/red/moved.png')
    (root / 'sketch/red/0.png').rename(root / 'sketch/blue/moved.png')
    repaint(root / 'real/blue/1.png')
    assert 'blue/moved.png' not in scored(root)[0]
    assert [file.name for file in sketch(root).set_aside] == ['moved.png', '1.png']

    (root / 'real/red/1.png').unlink()
    Image.new('RGB', (48, 40)).save(root / 'real/blue/0.png')
    assert scored(root)[0] == ['blue/1.png', 'red/moved.png']
    assert sketch(root).set_aside == [root / 'sketch/red/1.png', root / 'sketch/blue/0.png']


def test_the_users_own_and_retouched_files_stay(root, files_in, capsys):
    sketch(root)
    repaint(root / 'sketch/red/0.png')
    repaint(root / 'sketch/red/mine.png')
    (root / 'sketch/notes.txt').write_text('mine')
    before = files_in(root / 'sketch')
    main(['generate-domains', str(root), '--backend', 'filter', '--domains', 'sketch'])
    assert 'mine.png' in capsys.readouterr().out
    assert before.items() <= files_in(root / 'sketch').items()
    assert scored(root)[0] == ['blue/0.png', 'blue/1.png', 'red/0.png', 'red/1.png']


def test_a_copy_that_the_user_converted_is_still_the_copy(root):
    sketch(root)
    Image.open(root / 'sketch/red/0.png').save(root / 'sketch/red/0.webp')
    (root / 'sketch/red/0.png').unlink()
    assert sketch(root).present == 4
    files, meta = scored(root)
    assert ('red/0.webp' in files, meta['marks']) == (True, ['filter domain'])


def test_a_source_that_is_out_of_reach_keeps_its_copies(root, tmp_path):
    (root / 'real/red').rename(tmp_path / 'drive')
    (root / 'real/red').symlink_to(tmp_path / 'drive')
    sketch(root)
    (tmp_path / 'drive').rename(tmp_path / 'unmounted')
    outcome = sketch(root)
    assert (outcome.set_aside, outcome.strangers) == ([], [])
    assert 'link to nothing' in outcome.unreadable[0]


def test_a_link_from_the_source_to_a_generated_domain_is_not_followed(root):
    sketch(root)
    (root / 'real/red/more').symlink_to(root / 'sketch/blue')
    assert generate_domains(root, ['painting', 'sketch']).written == 4


def test_each_source_has_a_copy_of_its_own(root):
    names = ['a', 'a.png', 'a.bmp', 'a.bmp.png', 'a.bmp.png.png', 'b.gif', 'b.gif.png/c.png']
    for width, name in enumerate([*names, 'x' * 250 + '.bmp'], start=10):
        (root / 'real/red' / name).parent.mkdir(exist_ok=True)
        Image.new('RGB', (width, 9)).save(root / 'real/red' / name, 'PNG')
    assert 'too long' in sketch(root).unreadable[0]
    copies = [file for file in (root / 'sketch/red').rglob('*.png') if file.is_file()]
    assert sorted(Image.open(file).width for file in copies) == [*range(10, 17), 48, 48]
    assert sketch(root).written == 0


@pytest.mark.parametrize('suffix', ['jpg', 'png', 'webp'])
def test_a_copy_carries_no_metadata(root, suffix):
    exif = Image.Exif()
    exif[0x013B] = 'private'
    notes = dict(exif=exif, comment=b'private', icc_profile=b'private', xmp=b'private')
    Image.effect_noise((48, 40), 60).convert('RGB').save(root / f'real/red/a.{suffix}', **notes)
    generate_domains(root, ['painting', 'sketch'])
    for domain in ('painting', 'sketch'):
        (copy,) = (root / domain / 'red').glob('a.*')
        assert b'private' not in copy.read_bytes()
        assert all(key.startswith('jfif') for key in Image.open(copy).info)


def test_the_copies_of_deep_images_keep_their_brightness(root):
    for name, top in (('bright', 4095), ('dim', 1023)):
        ramp = np.tile(np.linspace(0, top, 48), (40, 1)).astype(np.uint16)
        Image.fromarray(ramp).save(root / f'real/red/{name}.png')
    generate_domains(root, ['painting'])
    means = [np.mean(Image.open(root / f'painting/red/{name}.png')) for name in ('bright', 'dim')]
    assert means == pytest.approx([128, 32], abs=6)
