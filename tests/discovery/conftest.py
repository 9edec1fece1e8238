import csv
import shutil

import pytest

from focus_mm.cli import main


@pytest.fixture
def run():
    return lambda *arguments: main([str(argument) for argument in arguments])


@pytest.fixture(scope='session')
def sorted_once(tmp_path_factory, make_domain, tiny_encoder):
    folder = tmp_path_factory.mktemp('sorted_once')
    make_domain(folder / 'images', count=10)
    main(['discover', f'{folder}/images', '--out', f'{folder}/out', '--backbone', tiny_encoder])
    return folder


@pytest.fixture
def out(tmp_path, sorted_once):
    """A result for ``images`` beside it: four colours in four clusters, of which none is named."""
    shutil.copytree(sorted_once, tmp_path, dirs_exist_ok=True)
    return tmp_path / 'out'


@pytest.fixture
def rows(out):
    """Return a function that reads ``clusters.csv`` by path."""

    def read(folder=out):
        with (folder / 'clusters.csv').open(newline='', encoding='utf-8') as stream:
            return {row['path']: row for row in csv.DictReader(stream)}

    return read


@pytest.fixture
def names_of(rows):
    """Return a function that gives the names that the images of a colour have."""
    return lambda colour, **where: {
        row['name'] for path, row in rows(**where).items() if f'{colour}/' in path
    }


@pytest.fixture
def answers(tmp_path):
    """Return a function that writes a table of dicts, or of paths and names."""

    def write(content):
        if isinstance(content, dict):
            content = [dict(path=path, name=name) for path, name in content.items()]
        with (tmp_path / 'edits.csv').open('w', newline='', encoding='utf-8') as stream:
            writer = csv.DictWriter(stream, list(content[0]))
            writer.writeheader()
            writer.writerows(content)
        return tmp_path / 'edits.csv'

    return write
