"""Whatever files and classes are called, each is listed once and survives a table and a folder."""

import csv
import os
import random
import unicodedata
from pathlib import PureWindowsPath

import pytest

from focus_mm.datasets.class_names import class_folders, class_name, folder_names
from focus_mm.datasets.folders import scan_folder
from focus_mm.utils.spreadsheets import (
    as_text,
    cell_to_path,
    path_to_cell,
    read_columns,
    write_table,
)

PIECES = [
    *'aAb1 .,;\t\n\r"\'=+-@#%\\:*?<>|~_/',
    *('%2F', '007', './', 'CON', 'nul', '\xe9', 'e\u0301', 'ß', 'SS', '猫', '🐈', '\u00a0'),
    *('\u200b', '\ufeff', '\u2028', '\udce9', '\udcff', 'x' * 60),
]
PNG = b'\x89PNG\r\n\x1a\n'


def odd_name(draw):
    return ''.join(draw.choices(PIECES, k=draw.randint(1, 4)))


def odd_part(draw):
    return odd_name(draw).replace('/', '').lstrip('.') or 'a'


@pytest.mark.parametrize('seed', range(8))
def test_each_file_is_listed_once_and_comes_back_from_a_table(tmp_path, seed):
    draw, root, out, contents = random.Random(seed), tmp_path / 'in', tmp_path / 'out', {}
    for number in range(150):
        folders = [f'{odd_part(draw)}d' for _ in range(draw.randint(0, 2))]
        path = '/'.join([*folders, odd_part(draw) + draw.choice(['.png', '.JPG', '', '.svg'])])
        contents[path] = PNG + str(number).encode()
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(contents[path])
    scan = scan_folder(root)
    paths = [os.path.relpath(path, root) for path in [*scan.images, *scan.skipped]]
    assert sorted(paths) == sorted(contents)

    # Spaces around a name mean nothing, and a name that is not UTF-8 comes back by `restorer`.
    names = [odd_name(draw).encode(errors='ignore').decode() + 'z' for _ in paths]
    names = [name.lstrip(' \t\n\r\u00a0\u200b\ufeff\u2028') for name in names]
    rows = [(path_to_cell(p, root, out), as_text(n)) for p, n in zip(paths, names, strict=True)]
    write_table(out / 'a.csv', ['path', 'name'], rows)
    with (out / 'a.csv').open(newline='', encoding='utf-8') as stream:
        written = list(csv.reader(stream))
    assert [(root / row[0]).read_bytes() for row in written[1:]] == [contents[p] for p in paths]
    assert not any(cell.lstrip().startswith(tuple('=+-@')) for row in written for cell in row)

    # As a spreadsheet saves it: in its own encoding, with its own separator and few quotes.
    with (out / 'b.csv').open('w', newline='', encoding='utf-16') as stream:
        csv.writer(stream, delimiter=draw.choice(',;\t')).writerows(written)
    for file in ('a.csv', 'b.csv'):
        records = [record.cells for record in read_columns(out / file, ['path', 'name'])]
        assert [cell_to_path(record['path']) for record in records] == paths
        assert [record['name'] for record in records] == names


@pytest.mark.parametrize('seed', range(8))
def test_each_class_gets_a_folder_of_its_own_on_every_system(tmp_path, seed):
    draw = random.Random(seed)
    names = {odd_name(draw) for _ in range(400)}
    folders = folder_names(names)
    assert {class_name(folder, names) for folder in folders.values()} == names
    merged = {unicodedata.normalize('NFD', folder).upper() for folder in folders.values()}
    assert len(merged) == len(names)
    for folder in folders.values():
        assert PureWindowsPath(folder).parts == (folder,)
        assert folder == folder.rstrip('. ')
        assert folder.split('.')[0].strip().upper() not in ('CON', 'NUL')
        assert not set(folder) & set('<>:"|?*\t\n\r')

    composed = {unicodedata.normalize('NFC', name) for name in names if len(name) < 60}
    for folder in folder_names(composed).values():
        (tmp_path / folder).mkdir()
    assert set(class_folders(tmp_path)) == composed
