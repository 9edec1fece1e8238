import itertools

import pytest
from PIL import Image

from focus_mm.datasets import TriDomainDataset, folders
from focus_mm.datasets.class_names import subfolders
from focus_mm.datasets.folders import OUTPUT_MARKER, find_images
from focus_mm.utils.errors import InputError


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_search_passes_over_litter_our_output_and_loops(tmp_path):
    wanted = ['a/b/deep.WEBP', 'a b/next.png', 'top.JPG']
    unwanted = ['._top.JPG', '.git/a.png', '__MACOSX/a.png', 'notes.txt', 'README', 'out/a.png']
    touch(tmp_path, *wanted, *unwanted, f'out/{OUTPUT_MARKER}')
    (tmp_path / 'a/loop').symlink_to(tmp_path)
    (tmp_path / 'self').symlink_to(tmp_path / 'self')
    assert find_images(tmp_path) == [tmp_path / name for name in wanted]
    assert list(subfolders(tmp_path)) == ['a', 'a b']


def test_folders_that_all_link_to_each_other_are_listed_once_by_their_own_names(tmp_path):
    names = [f'{number:02}' for number in range(14)]
    touch(tmp_path, *(f'{name}/a.png' for name in names))
    for here, there in itertools.permutations(names, 2):
        (tmp_path / here / there).symlink_to(tmp_path / there)
    assert find_images(tmp_path) == [tmp_path / name / 'a.png' for name in names]


def test_a_link_leads_outside_but_not_above(tmp_path):
    touch(tmp_path, 'root/own.png', 'elsewhere/linked.png', 'private.png')
    (tmp_path / 'root/more').symlink_to(tmp_path / 'elsewhere')
    (tmp_path / 'root/up').symlink_to('..')
    assert [path.name for path in find_images(tmp_path / 'root')] == ['linked.png', 'own.png']


def test_an_image_without_an_extension_is_found_by_its_content(tmp_path):
    for name in ('download', 'shot 12.03.55', 'old.jpg.bak'):
        Image.new('RGB', (2, 2)).save(tmp_path / name, 'JPEG')
    assert [path.name for path in find_images(tmp_path)] == ['download', 'shot 12.03.55']


def test_too_many_images_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, 'MAX_IMAGES', 2)
    touch(tmp_path, 'a.png', 'b.png')
    assert len(find_images(tmp_path)) == 2
    touch(tmp_path, 'c/c.png')
    with pytest.raises(InputError, match='holds over 2 images'):
        find_images(tmp_path)


def test_the_limit_holds_for_all_classes_of_a_dataset_together(data_root, monkeypatch):
    monkeypatch.setattr(folders, 'MAX_IMAGES', 16)
    assert len(TriDomainDataset(data_root, 'photo')) == 16
    with pytest.raises(InputError, match='holds over 16 images'):
        TriDomainDataset(data_root, 'photo', 'test')
