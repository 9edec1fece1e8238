"""``prepare-data`` from list files whose paths are those of another machine."""

import dataclasses
from pathlib import Path

import pytest
from PIL import Image

from focus_mm.cli import main
from focus_mm.datasets.benchmarks import load_benchmark
from focus_mm.datasets.preparation import prepare_dataset
from focus_mm.datasets.preparation.image_lists import list_domains
from focus_mm.errors import InputError

CARS = dataclasses.replace(
    load_benchmark('compcars'), classes=['1', '2'], domains=dict(web=3, surveillance=2)
)
LINES = {
    'ccars_web_multi.txt': ['1/2012/a.jpg 0', '1/2013/a.jpg 0', '2/2012/a.jpg 1'],
    'ccars_sv_multi.txt': ['1/a.jpg 0', '2/a.jpg 1'],
}


def save_image(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new('L', (8, 8)).save(path)


def written(root):
    return sorted(path.relative_to(root).as_posix() for path in root.rglob('*.jpg'))


@pytest.fixture
def download(tmp_path):
    for name, lines in LINES.items():
        for line in lines:
            save_image(tmp_path / 'download' / Path(name).stem / 'image' / line.split()[0])
        text = ''.join(f'/data/share/CompCars281R/image/{line} 0 0 0 \r\n' for line in lines)
        (tmp_path / 'download' / name).write_text(text)
    return tmp_path / 'download'


def test_the_paths_are_rerooted_and_a_rerun_writes_nothing(download, tmp_path):
    assert prepare_dataset(CARS, download, tmp_path / 'out').num_written == 5
    assert written(tmp_path / 'out') == [
        *('surveillance/1/a.jpg', 'surveillance/2/a.jpg'),
        *('web/1/2012_a.jpg', 'web/1/2013_a.jpg', 'web/2/2012_a.jpg'),
    ]
    assert prepare_dataset(CARS, download, tmp_path / 'out').num_written == 0


@pytest.mark.parametrize(
    ('spoil', 'message'),
    [
        (lambda root: (root / 'ccars_sv_multi.txt').unlink(), 'ccars_sv_multi.txt is missing'),
        (lambda root: (root / 'ccars_sv_multi/image/2/a.jpg').unlink(), r'missing files: \.\.\./2'),
        (lambda root: save_image(root / 'backup/2/a.jpg'), 'Found both'),
        (lambda root: (root / 'ccars_sv_multi.txt').write_text('/1/a.jpg 2'), 'line 1.*0 to 1'),
    ],
)
def test_a_fault_in_one_domain_stops_all_writing(download, tmp_path, spoil, message):
    spoil(download)
    with pytest.raises(InputError, match=message):
        prepare_dataset(CARS, download, tmp_path / 'out')
    assert not (tmp_path / 'out').exists()


def test_the_command_takes_lists_from_elsewhere_and_spaces_in_folders(tmp_path, capsys):
    save_image(tmp_path / 'download/Aves/Vireo solitarius/a.jpg')
    line = '/data/iNaturalist2017/train_val2017/Aves/Vireo_solitarius/a.jpg 30 24 15 0 0 0 0'
    (tmp_path / 'bird31_ina_list_2017_multi.txt').write_text(line)
    folders = [tmp_path / 'download', '--out', tmp_path / 'out', '--lists', tmp_path]
    main(['prepare-data', 'birds31', *map(str, folders), '--allow-partial'])
    assert written(tmp_path / 'out') == ['inaturalist/Blue_headed_Vireo/a.jpg']
    assert 'inaturalist: 1 of 2,857 images' in capsys.readouterr().err


@pytest.mark.parametrize(
    ('name', 'domain', 'file'),
    [
        ('cub_paintings', 'painting', 'cub200_drawing_multi.txt'),
        ('birds31', 'nabirds', 'bird31_nabirds_list_multi.txt'),
        ('compcars', 'web', 'ccars_web_multi_head.txt'),
    ],
)
def test_the_published_lists_agree_with_our_tables(shared_data, tmp_path, name, domain, file):
    lists, benchmark = shared_data / 'annotations/lists', load_benchmark(name)
    images = list_domains(tmp_path, lists, benchmark)[domain].images
    assert len({image.destination for image in images}) == len(images)
    assert 'head' in file or len(images) == benchmark.domains[domain]
    for image, line in zip(images, (lists / file).read_text().splitlines(), strict=True):
        index = benchmark.classes.index(image.class_name)
        lineage = [index, *(level[index] for level in benchmark.hierarchy.values())]
        assert lineage == [int(number) for number in line.split()[1 : 1 + len(lineage)]]
