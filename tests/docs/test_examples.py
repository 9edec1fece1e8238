"""Run the examples in the docstrings, and those in the reference for Python."""

import doctest
import importlib
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import focus_mm
from focus_mm import apis, clustering

PACKAGE = Path(focus_mm.__file__).parent
REFERENCE = Path(__file__).parents[2] / 'docs/reference/python.md'
WITH_EXAMPLES = [
    '.'.join(file.relative_to(PACKAGE.parent).with_suffix('').parts)
    for file in sorted(PACKAGE.rglob('*.py'))
    if b'>>> ' in file.read_bytes()
]
PACS = 'dog', 'elephant', 'giraffe', 'guitar', 'horse', 'house', 'person'


def draw_shape(name, file, random):
    """Draw a blue circle or a red star, which a random encoder tells apart too."""
    angles = np.linspace(0, 2 * np.pi, 10 if name == 'star' else 60, endpoint=False)
    radii = np.resize([28, 14 if name == 'star' else 28], len(angles)) * random.uniform(0.9, 1)
    corners = random.uniform(30, 34, 2) + (radii * [np.cos(angles), np.sin(angles)]).T
    colour = random.integers(-20, 20, 3) + ((220, 30, 30) if name == 'star' else (30, 40, 220))
    image = Image.new('RGB', (64, 64), 'white')
    ImageDraw.Draw(image).polygon(corners.ravel().tolist(), tuple(colour.tolist()))
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file)


@pytest.fixture(scope='module')
def files(tmp_path_factory, make_domain, data_root):
    """What the examples take for granted: three folders of shapes, PACS and a CFSG model."""
    folder, random = tmp_path_factory.mktemp('examples'), np.random.default_rng(0)
    for name in ('circle', 'star'):
        for number in range(12):
            draw_shape(name, folder / f'sketches/{name}_{number}.png', random)
            draw_shape(name, folder / f'photos/{name}/{number}.png', random)
        draw_shape(name, folder / f'more_sketches/{name}.png', random)
    for domain in ('photo', 'sketch'):
        make_domain(folder / 'data/pacs' / domain, PACS, count=3)

    work = tmp_path_factory.mktemp('cfsg')
    (work / 'tree.csv').write_text('blue,cool\ngreen,cool\nred,warm\nyellow,warm\n')
    data = dict(data_root=str(data_root), benchmark=None, source='drawing', targets='night')
    options = {
        'work_dir': str(work / 'run'),
        'hierarchy': str(work / 'tree.csv'),
        'images_to_see': 32,
        'model.backbone': dict(model_name='test_resnet', pretrained=None, img_size=32),
        'train_dataloader': dict(batch_size=8, num_workers=0, dataset=data),
        'val_dataloader.num_workers': 0,
    }
    checkpoint = apis.train(apis.load_config('cfsg_r50_cub_paintings_photo', options))
    shutil.copy(checkpoint, folder / 'cfsg.pth')
    return folder


@pytest.fixture
def among_files(in_miniature, files):
    shutil.copytree(files, in_miniature, dirs_exist_ok=True)


class IgnoringLogs(doctest.OutputChecker):
    def check_output(self, want, got, flags):
        """mmengine prints its log before an example's own output."""
        return not want or f'\n{got}'.endswith(f'\n{want}')


def test_every_public_function_has_an_example():
    functions = [clustering.discover, clustering.name_clusters, clustering.sort_images]
    functions += [getattr(apis, name) for name in apis.__all__]
    assert not [each.__name__ for each in functions if '>>> ' not in each.__doc__]


@pytest.mark.parametrize('module', WITH_EXAMPLES)
def test_the_examples_in_docstrings_stand_alone_and_are_true(module, among_files):
    runner = doctest.DocTestRunner(IgnoringLogs())
    for test in doctest.DocTestFinder().find(importlib.import_module(module), globs={}):
        runner.run(test)
    assert runner.tries
    assert not runner.failures


def test_the_reference_for_python_runs(among_files):
    names = dict(__name__='__main__')
    for block in re.findall(r'```python\n(.*?)```', REFERENCE.read_text('utf-8'), re.DOTALL):
        exec(block, names)
    assert Path('sorted/ring/circle_0.png').exists()
    assert names['sorting'].names == ['cat', 'dog', None]
    assert names['checkpoint'].name == 'epoch_2.pth'
    assert names['outcome'].written
