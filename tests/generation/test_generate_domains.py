import numpy as np
import pytest
from PIL import Image

from focus_mm.datasets import TriDomainDataset
from focus_mm.errors import InputError
from focus_mm.generation import generate_domains
from focus_mm.generation.filters import oil_painting, pencil_sketch


@pytest.fixture
def root(tmp_path, make_domain):
    make_domain(tmp_path / 'real', ['blue', 'red'], count=2)
    return tmp_path


def test_sketch_keeps_edges_and_whitens_flat_areas():
    image = Image.new('RGB', (100, 100), 'white')
    image.paste('brown', (50, 0, 100, 100))
    row = np.asarray(pencil_sketch(image))[50]
    assert row[10] == row[90] == 255
    assert row[50] < 180


def test_painting_keeps_colours_and_loses_specks():
    image = Image.new('RGB', (100, 100), (200, 30, 30))
    image.putpixel((50, 50), (0, 0, 255))
    assert oil_painting(image).getpixel((50, 50)) == (200, 30, 30)


def test_output_mirrors_the_source_and_marks_the_results(root):
    Image.new('RGB', (2000, 500)).save(root / 'real/red/0.bmp')
    assert generate_domains(root, ['painting', 'sketch']).written == 10
    assert Image.open(root / 'sketch/blue/1.png').size == (48, 40)
    assert Image.open(root / 'painting/red/0.bmp.png').size == (1024, 256)
    assert TriDomainDataset(root, 'real', 'test').metainfo['marks'] == ['filter domain']


def test_a_rerun_does_what_is_missing_and_lists_the_unreadable(root):
    generate_domains(root, ['sketch'])
    (root / 'sketch/red/1.png').unlink()
    (root / 'real/red/broken.jpg').touch()
    outcome = generate_domains(root, ['sketch'])
    assert (outcome.written, outcome.present) == (1, 3)
    assert ['broken.jpg' in reason for reason in outcome.unreadable] == [True]


def test_a_domain_of_the_user_or_of_other_settings_is_left_alone(root, make_domain):
    make_domain(root / 'Sketch', ['blue'], count=1)
    with pytest.raises(InputError, match='not generated'):
        generate_domains(root, ['painting', 'sketch'])
    assert not (root / 'painting').exists()
    generate_domains(root, ['painting'])
    with pytest.raises(InputError, match='other settings'):
        generate_domains(root, ['painting'], source='Sketch')
