"""A separate OpenMMLab project that uses our parts by name: the one that the manual shows."""

import json
import re
import subprocess
import sys
from pathlib import Path

MANUAL = Path(__file__).parents[2] / 'docs/reference/openmmlab.md'


def test_the_project_in_the_manual_trains_and_scores_in_a_fresh_process(tmp_path, make_domain):
    files = dict(re.findall(r'`(\w+\.py)`:\n\n```python\n(.*?)```', MANUAL.read_text(), re.DOTALL))
    assert files.keys() == {'config.py', 'classifier.py', 'run.py'}
    for name, text in files.items():
        assert 'import focus_mm' not in text
        (tmp_path / name).write_text(text)
    make_domain(tmp_path / 'data/photo', ['blue', 'green'])
    make_domain(tmp_path / 'data/drawing', background='lightgrey')
    command = [sys.executable, 'run.py', 'config.py', 'classifier.py']
    subprocess.run(command, cwd=tmp_path, check=True)
    meta = json.loads((tmp_path / 'results.json').read_text())['meta']
    assert (meta['num_images'], meta['split']['novel']) == (dict(drawing=32), ['red', 'yellow'])
    (log,) = tmp_path.glob('work_dirs/classifier/*/*.log')
    assert 'loss_energy' in log.read_text()
