import pytest

from focus_mm.datasets.class_names import (
    class_folders,
    class_name,
    folder_name,
    folder_names,
    name_key,
    name_keys,
    subfolders,
)
from focus_mm.errors import InputError


def test_a_sign_tells_classes_apart_and_a_separator_does_not():
    grades = ['B', 'B-', 'B+', 'B--', '-1', '1', '_', '-']
    assert len(set(map(name_key, grades))) == len(grades)
    assert name_key('001.Black_footed_Albatross') == name_key(' black-footed  albatross')
    assert name_key('F-16A/B') == name_key('F-16A-B')


def test_spellings_side_by_side_are_classes_of_their_own():
    key = name_keys(['a_b', 'a b', 'Big cat'], ['a_b', 'big_cat'])
    assert key('a_b') != key('a b')
    assert key('Big cat') == key('big_cat')
    with pytest.raises(InputError, match="'A-B' could mean 'a b' or 'a_b'"):
        key('A-B')


def test_folders_are_ordered_by_code_point_and_read_as_they_were_written(tmp_path):
    names = ['B', 'B-', 'Z', 'a b', 'a/b', 'a_b']
    for name in names:
        (tmp_path / folder_name(name)).mkdir()
    assert list(class_folders(tmp_path)) == names
    with pytest.raises(InputError, match='spell the same name'):
        subfolders(tmp_path)


@pytest.mark.parametrize(
    ('name', 'folder'),
    [
        ('Blue Jay', 'Blue Jay'),
        ('100% café 猫', '100% café 猫'),
        ('F-16A/B', 'F-16A%2FB'),
        ('a%2Fb', 'a%252Fb'),
        ('what?', 'what%3F'),
        ('..', '%2E%2E'),
        ('.net', '%2Enet'),
        ('etc.', 'etc%2E'),
        ('aux.1', '%61ux.1'),
        ('#recycle', '%23recycle'),
        ('caf\udce9', 'caf%E9'),
    ],
)
def test_a_name_becomes_a_legal_folder_and_comes_back(name, folder):
    assert folder_name(name) == folder
    assert class_name(folder) == name


def test_names_that_a_system_would_merge_or_refuse_stay_apart():
    names = ['cat', 'Cat', 'CAT', 'caf\xe9', 'cafe\u0301', '猫' * 99 + 'a', '猫' * 99 + 'b']
    folders = folder_names(names)
    assert (folders['cat'], folders['Cat'], folders['caf\xe9']) == ('cat', '%43at', 'caf\xe9')
    assert folders['cafe\u0301'].isascii()
    assert max(len(folder.encode()) for folder in folders.values()) <= 200
    assert [class_name(folders[name], names) for name in names] == names
