import os
import zipfile
from pathlib import Path

import pytest

from focus_mm.errors import InputError
from focus_mm.utils.spreadsheets import (
    cell_to_path,
    path_to_cell,
    read_columns,
    read_names,
    read_table,
    restorer,
)

PLAIN = 'path,name\na.png,café\nb/c.png,Blue Jay\n'
ROWS = [dict(path='a.png', name='café'), dict(path='b/c.png', name='Blue Jay')]


@pytest.fixture
def save(tmp_path):
    def run(content, name='table.csv'):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return run


def workbook(file, *sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c><v>{value}</v></c>'

    schema = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships'
    link = f'<Relationship Id="s{{0}}" Type="{schema}/{{1}}" Target="{{2}}"/>'.format
    numbers = range(1, len(sheets) + 1)
    with zipfile.ZipFile(file, 'w') as archive:
        main = link(0, 'officeDocument', 'xl/workbook.xml')
        archive.writestr('_rels/.rels', f'<Relationships>{main}</Relationships>')
        names = ''.join(f'<sheet name="{n}" sheetId="{n}" r:id="s{n}"/>' for n in numbers)
        book = f'<workbook xmlns:r="{schema}"><sheets>{names}</sheets></workbook>'
        archive.writestr('xl/workbook.xml', book)
        links = ''.join(link(n, 'worksheet', f'worksheets/{n}.xml') for n in numbers)
        archive.writestr('xl/_rels/workbook.xml.rels', f'<Relationships>{links}</Relationships>')
        for number, rows in zip(numbers, sheets, strict=True):
            data = ''.join(f'<row>{"".join(map(cell, row))}</row>' for row in rows)
            sheet = f'<worksheet><sheetData>{data}</sheetData></worksheet>'
            archive.writestr(f'xl/worksheets/{number}.xml', sheet)
    return file


@pytest.mark.parametrize(
    'content',
    [
        PLAIN,
        '\ufeff' + PLAIN.replace('\n', '\r\n'),
        PLAIN.replace('\n', '\r'),
        f'```csv\n{PLAIN}```\n',
        PLAIN.replace(',', '\t').encode('utf-16'),
        'sep=;\n' + PLAIN.replace(',', ' ; ').replace('\n', ';;\n;;;\n\n'),
        'My corrections, March\n\n' + PLAIN.replace('path,name', ' Path ,NAME*'),
        ',,\n,path,name\n,a.png,café\n,b/c.png,Blue Jay',
        'name;note;path\ncafé;a, b, c;a.png\n"Blue Jay";"two\nlines";b/c.png\n',
        'path,name\na.png,café\npath,name\nb/c.png,Blue Jay\n',
    ],
)
def test_columns_are_read_as_spreadsheets_and_people_save_them(save, content):
    assert [record.cells for record in read_columns(save(content), ['path', 'name'])] == ROWS


def test_rows_know_their_lines_and_an_optional_column_may_be_absent(save):
    file = save('Title\n\npath,name\n"a\nb",x\n\nc\n')
    assert read_columns(file, ['path'], optional=['name', 'status']) == [
        (4, dict(path='a\nb', name='x', status='')),
        (7, dict(path='c', name='', status='')),
    ]
    table = read_table(file)
    assert (table.header, table.header_line) == (['path', 'name'], 3)
    assert table.rows == [(4, ['a\nb', 'x']), (7, ['c', ''])]


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    rows = [['Title'], ['Path', 'Name'], ['a.png', 7], ['b.png', "'=x", 'a note']]
    file = workbook(tmp_path / 'a.xlsx', [['Notes']], rows)
    assert read_columns(file, ['path', 'name']) == [
        (3, dict(path='a.png', name='7')),
        (4, dict(path='b.png', name='=x')),
    ]
    with pytest.raises(InputError, match='Several sheets'):
        read_columns(workbook(file, rows, rows), ['path', 'name'])
    assert read_names(workbook(file, [['Class'], ['cat'], [7]])) == ['cat', '7']


@pytest.mark.parametrize(
    ('content', 'message'),
    [
        ('', 'is empty'),
        (PLAIN.encode('cp1252'), 'line 2 is not UTF-8'),
        (PLAIN.replace('name', 'label'), "with 'path' and 'name'.*has 'path', 'label'"),
        (PLAIN.replace('Blue Jay', 'Jay, blue'), 'line 3 has more cells'),
        (PLAIN.replace('café', '"café'), 'line 2 opens a quote'),
        (PLAIN.replace('café', '"café').replace('Blue Jay', '"Blue Jay"'), 'line 2 opens a quote'),
        (PLAIN.replace('name', 'name,Name'), "two columns called 'name'"),
        (b'PK\x03\x04 and no workbook', r'Save it as \.xlsx'),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(save, content, message):
    with pytest.raises(InputError, match=message):
        read_columns(save(content), ['path', 'name'])


@pytest.mark.parametrize(
    ('name', 'content'),
    [
        ('a.txt', 'cat\nJay, blue\n=x'),
        ('a.txt', '# My classes\r\n\r\n cat\u00a0\r\nJay, blue\r\ncat\r\n=x\r\n'.encode('utf-16')),
        ('a.csv', '\ufeffClass name,\ncat,\n"Jay, blue",\n\'=x,\n,\n'),
    ],
)
def test_names_are_read_one_a_line(save, name, content):
    assert read_names(save(content, name)) == ['cat', 'Jay, blue', '=x']


@pytest.mark.parametrize(
    ('name', 'content', 'message'),
    [
        ('a.txt', '\n', 'no names'),
        ('a.txt', 'cat, dog, bird\n', 'on one line'),
        ('a.txt', '0\tcat\n1\tdog\n', 'several columns'),
        ('a.csv', '0,cat\n1,dog\n', 'several columns'),
    ],
)
def test_a_file_that_is_no_list_of_names_is_refused(save, name, content, message):
    with pytest.raises(InputError, match=message):
        read_names(save(content, name))


def test_what_a_spreadsheet_changed_is_restored_unless_it_is_ambiguous():
    restore = restorer(['007', '1.50', 'true', 'café', 'a/b.png', '01', '001', 'cat'])
    changed = ['7', '1,5', 'TRUE', 'cafÃ©', 'a\\b.png', '1', 'Cat']
    assert list(map(restore, changed)) == ['007', '1.50', 'true', 'café', 'a/b.png', '1', 'Cat']


@pytest.mark.parametrize('has_links', [True, False])
def test_a_name_that_is_not_utf_8_gets_a_cell_that_opens_it(tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    root, name = tmp_path / 'in', os.fsdecode(b'\xe9t\xe9/' + 200 * b'\xe9' + b'.png')
    (root / name).parent.mkdir(parents=True)
    (root / name).write_text('pixels')
    if not has_links:
        monkeypatch.setattr(Path, 'symlink_to', refuse)
    for _ in range(2):
        cell = path_to_cell(name, root, tmp_path / 'out')
        assert cell.isascii()
        assert (root / cell).read_text() == 'pixels'
        assert cell_to_path(cell) == name
