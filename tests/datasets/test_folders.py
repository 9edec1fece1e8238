import itertools
import os

import pytest
from PIL import Image

from focus_mm.datasets import TriDomainDataset, folders
from focus_mm.datasets.class_names import subfolders
from focus_mm.datasets.folders import OUTPUT_MARKER, find_images, scan_folder
from focus_mm.datasets.images import formats
from focus_mm.errors import InputError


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


def test_a_picture_with_an_odd_extension_or_none_is_found_by_its_content(tmp_path):
    names = ['download', 'old.jpg.bak', 'saved.jpg_large', 'shot 12.03.55', 'view.php']
    for name in names:
        Image.new('RGB', (2, 2)).save(tmp_path / name, 'JPEG')
    for name in ('BMW notes', 'P1 results.log', 'Thumbs.db', 'a.jpg.json'):
        (tmp_path / name).write_text(name * 9)
    assert scan_folder(tmp_path) == ([tmp_path / name for name in names], {})


def test_what_may_be_a_picture_and_cannot_be_read_is_skipped_with_its_reason(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, 'why_no_raw', lambda: 'needs an extra')
    touch(tmp_path, '.a.png', '.b.HEIC.icloud', 'c.svg', 'd.CR3', 'e.jpg.part', '.DS_Store')
    (tmp_path / 'drawing').write_text('<?xml version="1.0"?>\n<svg/>')
    (tmp_path / 'drive').symlink_to(tmp_path / 'unmounted')
    os.mkfifo(tmp_path / 'pipe.png')
    causes = 'hidden', 'iCloud', 'SVG', 'extra', 'SVG', 'link to nothing', 'named like', 'regular'
    scan = scan_folder(tmp_path)
    assert scan.images == []
    for reason, cause in zip(scan.skipped.values(), causes, strict=True):
        assert cause in reason


def test_a_closed_folder_is_skipped_by_a_scan_and_stops_a_search(tmp_path, monkeypatch):
    def scandir(path, listing=os.scandir):
        if str(path).endswith('private'):
            raise PermissionError(13, 'Permission denied')
        return listing(path)

    touch(tmp_path, 'a.png', 'private/b.png')
    monkeypatch.setattr(os, 'scandir', scandir)
    reason = 'the folder cannot be listed (Permission denied)'
    assert scan_folder(tmp_path) == ([tmp_path / 'a.png'], {tmp_path / 'private': reason})
    with pytest.raises(InputError, match='private: the folder cannot be listed'):
        find_images(tmp_path)
    with pytest.raises(InputError, match=r'Cannot list .*private'):
        scan_folder(tmp_path / 'private')


def test_bins_and_snapshots_are_not_input_but_a_class_called_trash_is(tmp_path):
    bins = '#recycle', '$Recycle.Bin', '@Recycle', '~snapshot', '.Trash-1000', '@GMT-2024.01.01'
    touch(tmp_path, *(f'{name}/a.png' for name in (*bins, 'recycled', 'trash')))
    assert [path.parent.name for path in find_images(tmp_path)] == ['recycled', 'trash']


def test_no_link_leads_into_an_excluded_folder_or_an_output(tmp_path):
    touch(tmp_path, 'in/a.png', 'in/mine/deep/b.png', f'out/{OUTPUT_MARKER}', 'out/0/c.png')
    for number, target in enumerate(['in/mine', 'in/mine/deep', 'out', 'out/0']):
        (tmp_path / f'in/link{number}').symlink_to(tmp_path / target)
    scan = scan_folder(tmp_path / 'in', exclude=[tmp_path / 'in/link0', tmp_path])
    assert scan == ([tmp_path / 'in/a.png'], {})
    assert find_images(tmp_path / 'out') == [tmp_path / 'out/0/c.png']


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
