import pytest

from focus_mm.datasets.benchmarks import load_benchmark
from focus_mm.datasets.hierarchy import find_hierarchy, read_hierarchy
from focus_mm.errors import InputError

CLASSES = ['002.Laysan_Albatross', 'fish crow', 'Blue_Jay']
PLAIN = (
    'Blue Jay,Corvidae,Songbirds\nFish Crow,Corvidae,Songbirds\nLaysan Albatross,Diomedeidae,Sea\n'
)


def ancestors(tmp_path, content):
    file = tmp_path / 'tree.csv'
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_hierarchy(file).ancestors(CLASSES)


@pytest.mark.parametrize(
    'text',
    [
        PLAIN,
        '\ufeff' + PLAIN.replace('\n', '\r\n'),
        PLAIN.replace(',', ' ; ').replace('\n', ';;\n;;;;\n\n'),
        PLAIN.replace(',', '\t').encode('utf-16'),
        'sep=;\n' + PLAIN.replace(',', ';').replace('Songbirds', 'Song, or perching, birds'),
        'Our birds,,\n\nspecies,family,order\n' + PLAIN.replace(',Sea', ', "Sea, open"'),
        PLAIN.replace('Crow,Corvidae', 'Crow,\uff23orvidae.'),
        PLAIN + 'Blue Jay,corvidae ,Songbirds\nMallard,Anatidae,Fowl',
    ],
)
def test_a_file_is_read_as_a_spreadsheet_saves_it(tmp_path, text):
    assert ancestors(tmp_path, text) == [[0, 1, 1], [0, 1, 1]]


@pytest.mark.parametrize('place', [1, 3])
@pytest.mark.parametrize(
    ('column', 'cause'),
    [
        (['source', 'book', 'book', 'book'], 'is the same in every row'),
        (['id', '1', '2', '3'], 'differs in every row'),
        (['seen', 'yes', 'yes', 'no'], 'holds notes'),
        (['added', '2024-01-02', '2024-01-02', '2024-03-04'], 'holds notes'),
        (['Notes', 'loud', 'loud', 'large'], 'holds notes'),
        (['alias', '', '', 'gooney'], 'is mostly empty'),
    ],
)
def test_a_stray_column_is_no_level_and_is_named(tmp_path, caplog, place, column, cause):
    rows = [line.split(',') for line in ('species,family,order\n' + PLAIN).splitlines()]
    for row, cell in zip(rows, column, strict=True):
        row.insert(place, cell)
    assert ancestors(tmp_path, '\n'.join(map(','.join, rows))) == [[0, 1, 1], [0, 1, 1]]
    assert f'column {column[0]!r} {cause}' in caplog.text


def test_classes_keep_their_rows_when_alike_or_saved_as_numbers(tmp_path):
    (tmp_path / 'tree.csv').write_text('a_b,x\na b,y\n7,x\nB,y\nB-,x')
    classes = ['a b', 'a_b', '007', 'B', 'B-']
    assert read_hierarchy(tmp_path / 'tree.csv').ancestors(classes) == [[0, 1, 1, 0, 1]]


@pytest.mark.parametrize(
    ('content', 'message'),
    [
        (
            PLAIN + '\nRaven,Corvidae,Sea',
            "'Corvidae' is under 'Sea' in row 5.*'Songbirds' in row 1",
        ),
        (PLAIN + 'Fish Crow,Diomedeidae,Sea', "'Fish Crow' is under 'Diomedeidae' in row 4"),
        (PLAIN.replace('Fish Crow', 'Crow'), "no row for 'fish crow'"),
        (PLAIN.replace('Diomedeidae', ''), r"row 3 \('Laysan Albatross'\).*columns \[1, 3\]"),
        (PLAIN.replace('Sea', 'Sea, open'), r'row 3 .*\[1, 2, 3, 4\]'),
        ('Blue Jay\nFish Crow\n', 'no row of two names'),
        (PLAIN.replace('Sea', 'Mer salée').encode('cp1252'), 'CSV UTF-8'),
        ('Blue Jay,Aves\nFish Crow,Aves\nLaysan Albatross,Aves', 'no level above the classes'),
    ],
)
def test_a_faulty_file_is_refused_by_its_row(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        ancestors(tmp_path, content)


@pytest.mark.parametrize(
    ('name', 'sizes'),
    dict(
        cub=[122, 38, 14],
        cub_paintings=[122, 38, 14],
        birds31=[25, 16, 4],
        compcars=[68],
        stanford_cars=[49],
    ).items(),
)
def test_the_benchmarks_have_their_published_levels(tmp_path, name, sizes):
    benchmark = load_benchmark(name)
    levels = find_hierarchy(None, tmp_path, benchmark).ancestors(benchmark.classes)
    assert [len(set(level)) for level in levels] == sizes


def test_a_cars_make_begins_its_name():
    cars = load_benchmark('stanford_cars')
    for name, make in zip(cars.classes, cars.hierarchy['make'], strict=True):
        assert name.startswith(f'{make} ')


def test_a_named_file_comes_before_the_data_roots_and_that_before_the_benchmarks(tmp_path):
    with pytest.raises(InputError, match=r'hierarchy\.csv not found'):
        find_hierarchy(None, tmp_path, None)
    own, named, cub = tmp_path / 'hierarchy.csv', tmp_path / 'other.csv', load_benchmark('cub')
    for file in (own, named):
        file.write_text(PLAIN)
    assert find_hierarchy(None, tmp_path, cub).origin == str(own)
    assert find_hierarchy(named, tmp_path, cub).origin == str(named)
