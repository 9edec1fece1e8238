import subprocess
import sys

import pytest

SCRIPT = """
import sys
import torch
import tqdm
import focus_mm.engine.runner
from mmengine.optim import build_optim_wrapper
from mmengine.utils.dl_utils import set_multi_processing

tqdm.tqdm(disable=True)
set_multi_processing()
assert 'transformers' not in sys.modules
wrapper = build_optim_wrapper(torch.nn.Linear(2, 2), dict(optimizer=dict(type='Adafactor')))
assert type(wrapper.optimizer).__module__ == 'transformers.optimization'
"""


@pytest.mark.skipif(sys.platform != 'linux', reason='elsewhere our runner spawns')
def test_a_runner_starts_without_a_warning_and_imports_transformers_only_on_request():
    run = subprocess.run([sys.executable, '-c', SCRIPT], capture_output=True, text=True, check=True)
    assert not run.stderr
