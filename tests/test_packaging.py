import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_module_and_config(tmp_path):
    source = tmp_path / 'source'
    for folder in ('focus_mm', 'configs', 'requirements'):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns('__pycache__')
        )
    for file in ('setup.cfg', 'pyproject.toml', 'README.md', 'LICENSE'):
        shutil.copy(ROOT / file, source)
    expected = {p.relative_to(source).as_posix() for p in source.glob('focus_mm/**/*.*')}
    expected |= {
        f'focus_mm/{p.relative_to(source).as_posix()}' for p in source.glob('configs/**/*.py')
    }
    build = [sys.executable, '-m', 'build', '--wheel', '--no-isolation', '--outdir', tmp_path]
    subprocess.run([*build, source], check=True, capture_output=True)
    (wheel,) = tmp_path.glob('*.whl')
    assert expected <= set(zipfile.ZipFile(wheel).namelist())


def test_another_mm_project_finds_our_components_by_name(tmp_path):
    script = (
        'from mmpretrain.registry import DATASETS, METRICS, MODELS\n'
        'head = MODELS.build(dict(type="focus_mm.UFAHead", num_classes=3, in_channels=8))\n'
        'assert DATASETS.get("focus_mm.TriDomainDataset")\n'
        'assert METRICS.get("focus_mm.ClusteringMetric")\n'
        'print(tuple(head.weight.shape))'
    )
    run = subprocess.run([sys.executable, '-c', script], cwd=tmp_path, capture_output=True)
    # The onedl fork prints a notice of its own first.
    assert run.stdout.splitlines()[-1:] == [b'(3, 8)'], run.stderr


def test_every_requirement_has_a_lowest_version():
    """Without one, ``make test-lowest`` would try the first release ever made."""
    files = [file for file in ROOT.glob('requirements/*.txt') if file.stem != 'onedl']
    lines = [line for file in files for line in file.read_text().splitlines()]
    assert [line for line in lines if line[:1].isalpha() and '>=' not in line] == []
