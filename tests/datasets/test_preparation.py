"""``prepare-data`` on small downloads built here, in each form that it accepts."""

import dataclasses
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from focus_mm.cli import main
from focus_mm.datasets.benchmarks import load_benchmark
from focus_mm.datasets.folders import OUTPUT_MARKER
from focus_mm.datasets.preparation import prepare_dataset
from focus_mm.errors import InputError

HUMMER, ACURA = 'AM General Hummer SUV 2000', 'Acura RL Sedan 2012'
RAM = 'Ram C/V Cargo Van Minivan 2012'
# (file, class number, grey level). The level identifies the image after it is renamed.
CAR_SPLITS = {
    'train': [('00001.jpg', 1, 10), ('00002.jpg', 3, 20)],
    'test': [('00001.jpg', 1, 30), ('00002.jpg', 2, 40)],
}
PREPARED_CARS = {
    f'{HUMMER}/train_00001.jpg': 10,
    'Ram C-V Cargo Van Minivan 2012/train_00002.jpg': 20,
    f'{HUMMER}/test_00001.jpg': 30,
    f'{ACURA}/test_00002.jpg': 40,
}


def small_benchmark(name, classes, num_images):
    return dataclasses.replace(load_benchmark(name), classes=classes, domains={'real': num_images})


CARS = small_benchmark('stanford_cars', [HUMMER, ACURA, RAM], 4)
CUB = small_benchmark('cub', ['Laysan_Albatross', 'Cardinal'], 2)
AIRCRAFT = small_benchmark('fgvc_aircraft', ['Cessna 172', 'F/A-18'], 3)


def save_image(path, level):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new('L', (8, 8), level).save(path, quality=100)


def save_mat(path, name_field, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    records = np.array([row[:2] for row in rows], dtype=[(name_field, 'O'), ('class', 'O')])
    savemat(path, {'annotations': records})


def levels(folder):
    return {
        name: int(np.asarray(Image.open(folder / name)).mean().round()) for name in contents(folder)
    }


def contents(folder):
    files = [path for path in folder.rglob('*') if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def make_cars(
    root,
    folder='cars_{split}',
    train='devkit/cars_train_annos.mat',
    test='devkit/cars_test_annos_withlabels.mat',
):
    for (split, rows), label_file in zip(CAR_SPLITS.items(), (train, test), strict=True):
        for file, _, level in rows:
            save_image(root / folder.format(split=split) / file, level)
        if label_file.endswith('.mat'):
            save_mat(root / label_file, 'fname', rows)
        elif label_file:
            lines = [f'{file},1,2,3,4,{number}\r\n' for file, number, _ in rows]
            (root / label_file).write_text(''.join(lines), encoding='utf-8-sig', newline='')
    return root


def make_class_folders(root, folder='{split}', ram='Ram C-V Cargo Van Minivan 2012'):
    for split, rows in CAR_SPLITS.items():
        for file, number, level in rows:
            class_folder = [HUMMER, ACURA, ram][number - 1]
            save_image(root / folder.format(split=split) / class_folder / file, level)
    return root


def make_cub(root):
    paths = ['002.Laysan_Albatross/a.jpg', '017.Cardinal/b.jpg']
    for level, path in enumerate(paths):
        save_image(root / 'images' / path, level)
    (root / 'images.txt').write_text(f'1 {paths[0]}\n2 {paths[1]}\n\n')


def make_aircraft(data):
    (data / 'images').mkdir(parents=True)
    photo = Image.new('RGB', (64, 52), 'white')
    photo.paste('black', (0, 32, 64, 52))
    for image_id in ('0000001', '0000002', '0000003'):
        photo.save(data / 'images' / f'{image_id}.jpg')
    lines = {'train': '0000001 Cessna 172\n', 'val': '0000002 F/A-18\n', 'test': '0000003 F/A-18\n'}
    for split, text in {**lines, 'trainval': lines['train'] + lines['val']}.items():
        (data / f'images_variant_{split}.txt').write_text(text)


@pytest.fixture
def download(tmp_path):
    (tmp_path / 'download').mkdir()
    return tmp_path / 'download'


@pytest.fixture
def out(tmp_path):
    return tmp_path / 'out'


def refusal(*args, **kwargs):
    with pytest.raises(InputError) as error:
        prepare_dataset(*args, **kwargs)
    assert '\n' not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize('given', ['.', 'CUB_200_2011'])
def test_cub_from_its_own_folder_or_the_parent(download, out, given):
    make_cub(download / 'CUB_200_2011')
    make_cub(download / '__MACOSX')
    prepare_dataset(CUB, download / given, out)
    assert levels(out / 'real') == {'Laysan_Albatross/a.jpg': 0, 'Cardinal/b.jpg': 1}


@pytest.mark.parametrize('absent', ['train', 'trainval'])
def test_aircraft_loses_its_banner_and_nothing_else(download, out, absent):
    data = download / 'fgvc-aircraft-2013b/fgvc-aircraft-2013b/data'
    make_aircraft(data)
    (data / f'images_variant_{absent}.txt').unlink()
    prepare_dataset(AIRCRAFT, download, out)
    names = ['Cessna 172/0000001.jpg', 'F-A-18/0000002.jpg', 'F-A-18/0000003.jpg']
    assert levels(out / 'real') == dict.fromkeys(names, 255)
    assert Image.open(out / 'real' / names[0]).size == (64, 32)
    assert prepare_dataset(AIRCRAFT, download, out).num_written == 0


def test_aircraft_names_an_absent_split_and_an_image_that_is_all_banner(download, out):
    make_aircraft(download)
    (download / 'images_variant_test.txt').unlink()
    save_image(download / 'images/0000002.jpg', 0)
    message = refusal(AIRCRAFT, download, out)
    assert 'images_variant_test.txt is missing' in message
    assert f'unreadable files: {download}/images/0000002.jpg' in message


@pytest.mark.parametrize(
    'form',
    [
        {},
        {'test': 'cars_test_annos_withlabels.mat'},
        {'folder': 'cars_{split}/cars_{split}', 'test': 'meta/cars_test_annos_withlabels (1).mat'},
        {'train': 'cars_train_annos.mat', 'test': 'cars_test_annos_withlabels.mat'},
        {'train': 'anno_train.csv', 'test': 'anno_test.csv'},
    ],
    ids=['devkit', 'beside devkit', 'doubled', 'flat', 'csv'],
)
def test_cars_in_split_folders(download, out, form):
    make_cars(download / 'cars', **form)
    before = contents(download)
    prepared = prepare_dataset(CARS, download, out)
    assert levels(out / 'real') == PREPARED_CARS
    assert (prepared.num_images, prepared.num_classes, prepared.shortfalls) == (4, 3, [])
    assert sorted(contents(out).values()) == sorted(
        content for name, content in before.items() if name.endswith('.jpg')
    )
    assert contents(download) == before


@pytest.mark.parametrize('folder', ['{split}', 'cars_{split}', 'car_data/car_data/{split}'])
@pytest.mark.parametrize('slash', ['-', '_', '', '/'])
def test_cars_in_class_folders(download, out, folder, slash):
    make_class_folders(download, folder, RAM.replace('/', slash))
    prepare_dataset(CARS, download, out)
    assert levels(out / 'real') == PREPARED_CARS


def test_cars_in_one_folder(download, out):
    rows = [(f'car_ims/00000{index}.jpg', number) for index, number in enumerate([1, 1, 2, 3])]
    for level, (path, _) in enumerate(rows):
        save_image(download / path, level)
    save_mat(download / 'cars_annos.mat', 'relative_im_path', rows)
    prepare_dataset(CARS, download, out)
    assert levels(out / 'real') == {
        f'{HUMMER}/000000.jpg': 0,
        f'{HUMMER}/000001.jpg': 1,
        f'{ACURA}/000002.jpg': 2,
        'Ram C-V Cargo Van Minivan 2012/000003.jpg': 3,
    }


def test_cars_annos_never_labels_the_split_folders(download, out):
    make_cars(download, 'cars_{split}/cars_{split}', train='', test='')
    save_mat(download / 'cars_annos.mat', 'relative_im_path', [('car_ims/000001.jpg', 1)])
    message = refusal(CARS, download, out, allow_partial=True)
    for cause in ('cars_train_annos.mat', 'cars_test_annos_withlabels.mat', 'cannot stand in'):
        assert cause in message


def test_a_label_file_names_what_class_folders_lack(download, out):
    make_class_folders(download)
    (download / 'anno_test.csv').write_text('00001.jpg,1,2,3,4,1\n00002.jpg,1,2,3,4,2\n')
    lost = download / 'test' / HUMMER / '00001.jpg'
    lost.unlink()
    assert f'missing files: {lost}. ' in refusal(CARS, download, out)


def test_an_incomplete_download_is_refused_then_allowed_then_completed(download, out):
    make_cars(download)
    missing, truncated = download / 'cars_test/00002.jpg', download / 'cars_train/00001.jpg'
    missing.unlink()
    truncated.write_bytes(truncated.read_bytes()[:-4])

    message = refusal(CARS, download, out)
    for cause in ('2 of 4', f'missing files: {missing}', f'unreadable files: {truncated}', ACURA):
        assert cause in message
    assert not out.exists()

    assert prepare_dataset(CARS, download, out, allow_partial=True).shortfalls
    assert sorted(levels(out / 'real').values()) == [20, 30]

    assert prepare_dataset(CARS, make_cars(download), out).num_written == 2
    assert levels(out / 'real') == PREPARED_CARS


def test_a_rerun_finishes_an_interrupted_run(download, out, monkeypatch):
    make_cars(download)
    write_bytes = Path.write_bytes

    def fill_the_disk(file, content):
        if 'test_00002' not in file.name:
            return write_bytes(file, content)
        write_bytes(file, content[:10])
        raise OSError('No space left on device')

    with monkeypatch.context() as patch, pytest.raises(OSError, match='No space'):
        patch.setattr(Path, 'write_bytes', fill_the_disk)
        prepare_dataset(CARS, download, out)
    assert not (out / 'real').exists()

    assert prepare_dataset(CARS, download, out).num_written == 1
    assert levels(out) == {f'real/{name}': level for name, level in PREPARED_CARS.items()}


@pytest.mark.parametrize('name', [f'{HUMMER}/train_00001.jpg', 'holiday/beach.jpg'])
def test_other_data_in_the_output_is_left_alone(download, out, name):
    save_image(out / 'real' / name, 99)
    assert name in refusal(CARS, make_cars(download), out)
    assert levels(out / 'real') == {name: 99}


def test_the_output_may_not_overlap_the_download(download, tmp_path):
    make_cars(download / 'real')
    (tmp_path / 'link').symlink_to(download)
    assert 'overlaps' in refusal(CARS, download, tmp_path / 'link/prepared')
    assert 'overlaps' in refusal(CARS, download / 'real/cars_train', download)


@pytest.mark.parametrize(
    ('file', 'content', 'cause'),
    [
        ('anno_test.csv', '00001.jpg,1,2,3,4,0', "line 1: '0' is not a class number from 1 to 3"),
        ('anno_test.csv', '\n00001.jpg,1,2,3,4', 'line 2: expected file,x1'),
        ('anno_test.csv', '00001.jpg,1,2,3,4,1\n00001.jpg,1,2,3,4,2', 'listed twice'),
        ('cars_test_annos_withlabels.mat', '', 'Cannot read labels'),
        ('cars_test_annos_withlabels.mat', '<html>Not found</html>' * 9, 'Cannot read labels'),
        ('notes.txt', '', 'cars_test/ needs its labels, cars_test_annos_withlabels.mat'),
    ],
)
def test_bad_labels_are_named(download, out, file, content, cause):
    make_cars(download, test='')
    (download / file).write_text(content)
    assert cause in refusal(CARS, download, out)


@pytest.mark.parametrize(
    ('file', 'cause'),
    [
        ('train-00000.parquet', 'Parquet'),
        ('archive.zip', 'Unpack archive.zip'),
        ('notes.txt', 'does not hold'),
    ],
)
@pytest.mark.parametrize('benchmark', [CUB, CARS, AIRCRAFT], ids=lambda benchmark: benchmark.name)
def test_an_unrecognised_download_is_explained(download, out, benchmark, file, cause):
    (download / file).touch()
    assert cause in refusal(benchmark, download, out)


@pytest.mark.parametrize(
    ('file', 'cause'),
    [
        (f'train/{ACURA}/flipped.jpg', 'has 5 images, but stanford_cars has 4'),
        ('train/Trabant/1.jpg', "'Trabant' is not a class"),
        (f'sketch/{ACURA}/1.jpg', 'Found both'),
    ],
)
def test_additions_to_class_folders_are_refused(download, out, file, cause):
    save_image(make_class_folders(download) / file, 0)
    assert cause in refusal(CARS, download, out, allow_partial=True)


def test_two_copies_are_not_guessed_between(download, out):
    make_cub(download / 'full')
    shutil.copytree(download / 'full', download / 'cropped')
    assert 'Found both' in refusal(CUB, download, out)


def test_the_command_checks_against_the_whole_benchmark(download, out, capsys):
    make_cub(download)
    command = ['prepare-data', 'cub', str(download), '--out', str(out)]
    with pytest.raises(SystemExit, match=r'error: .* 2 of 11,788 images .* --allow-partial'):
        main(command)
    main([*command, '--allow-partial'])
    printed = capsys.readouterr()
    assert 'holds 2 images of 2 classes' in printed.out
    assert 'Black_footed_Albatross, Sooty_Albatross, Groove_billed_Ani and 195 more' in printed.err


def test_aircraft_families_and_makers_become_the_hierarchy(download, tmp_path):
    make_aircraft(download)
    for level, names in dict(family=('C172', 'F-18'), manufacturer=('Cessna', 'M, D')).items():
        lines = f'0000001 {names[0]}\n0000002 {names[1]}\n'
        (download / f'images_{level}_trainval.txt').write_text(lines)
    prepare_dataset(AIRCRAFT, download, tmp_path / 'out')
    file = tmp_path / 'out' / 'hierarchy.csv'
    assert file.read_text() == 'Cessna 172,C172,Cessna\nF/A-18,F-18,"M, D"\n'
    file.write_text('edited')
    prepare_dataset(AIRCRAFT, download, tmp_path / 'out')
    assert file.read_text() == 'edited'


def test_a_cropped_photo_of_another_encoder_is_recognised_and_another_photo_is_not(download, out):
    make_aircraft(download)
    prepare_dataset(AIRCRAFT, download, out)
    file = out / 'real/F-A-18/0000002.jpg'
    Image.open(file).copy().save(file, quality=70, comment='from the source')
    assert prepare_dataset(AIRCRAFT, download, out).num_written == 0
    Image.new('RGB', (64, 32), 'grey').save(file)
    assert '0000002.jpg' in refusal(AIRCRAFT, download, out)


@pytest.mark.parametrize('kind', ['link', 'export'])
def test_a_file_that_a_scan_passes_over_is_not_replaced(download, out, kind):
    make_cub(download)
    file = out / 'real/Cardinal/b.jpg'
    save_image(file, 99)
    if kind == 'link':
        file.unlink()
        file.symlink_to('unmounted.jpg')
    else:
        (file.parent / OUTPUT_MARKER).touch()
    assert 'do not come from this download: Cardinal/b.jpg' in refusal(CUB, download, out)


@pytest.mark.parametrize('marker', [OUTPUT_MARKER, 'domain.json'])
def test_our_own_outputs_are_not_taken_for_the_download(download, out, marker):
    make_class_folders(download / 'mirror/cars')
    save_image(download / 'sketch' / HUMMER / 'a.jpg', 99)
    (download / 'sketch' / marker).write_text('{}')
    prepare_dataset(CARS, download, out)
    assert levels(out / 'real') == PREPARED_CARS


def test_a_table_of_labels_may_come_back_from_a_spreadsheet(download, out):
    make_cars(download, test='anno_test.csv')
    text = (download / 'anno_test.csv').read_text('utf-8-sig').replace(',', ';')
    (download / 'anno_test.csv').write_text(f'file;x1;y1;x2;y2;class\n{text}', 'utf-16')
    prepare_dataset(CARS, download, out)
    assert levels(out / 'real') == PREPARED_CARS
