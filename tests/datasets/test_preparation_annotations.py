"""The readers on the datasets' own annotation files, found through ``FOCUS_MM_DATA``."""

import os
from pathlib import Path

import pytest
from scipy.io import loadmat

from focus_mm.datasets.benchmarks import load_benchmark
from focus_mm.datasets.preparation.cars import list_cars
from focus_mm.datasets.preparation.cub import list_cub


@pytest.fixture
def annotations():
    data = os.environ.get('FOCUS_MM_DATA')
    if not data or not Path(data, 'annotations').is_dir():
        pytest.skip('FOCUS_MM_DATA does not hold the annotation files')
    return Path(data, 'annotations').resolve()


def test_cub_classes_agree_with_the_official_label_file(annotations):
    benchmark = load_benchmark('cub')
    images = list_cub(annotations / 'cub', benchmark).images
    numbers = (annotations / 'cub/image_class_labels.txt').read_text().split()[1::2]
    assert [image.class_name for image in images] == [
        benchmark.classes[int(number) - 1] for number in numbers
    ]
    assert len({image.destination for image in images}) == benchmark.domains['real']


def test_cars_devkit_and_csv_list_the_same_whole_benchmark(annotations, tmp_path):
    benchmark = load_benchmark('stanford_cars')
    source = annotations / 'stanford_cars'
    forms = {
        'devkit': ['devkit', 'cars_test_annos_withlabels.mat'],
        'csv': ['anno_train.csv', 'anno_test.csv'],
    }
    classes = {}
    for form, names in forms.items():
        for split in ('cars_train', 'cars_test'):
            (tmp_path / form / split).mkdir(parents=True)
            (tmp_path / form / split / '00001.jpg').touch()
        for name in names:
            (tmp_path / form / name).symlink_to(source / name)
        images = list_cars(tmp_path / form, benchmark).images
        classes[form] = {image.destination.name: image.class_name for image in images}

    assert classes['devkit'] == classes['csv']
    assert len(classes['devkit']) == benchmark.domains['real']
    official = loadmat(source / 'devkit/cars_meta.mat', squeeze_me=True)['class_names']
    assert set(classes['devkit'].values()) == set(official)
    assert classes['devkit']['train_00001.jpg'] == official[14 - 1]
    assert classes['devkit']['test_00001.jpg'] == official[181 - 1]
