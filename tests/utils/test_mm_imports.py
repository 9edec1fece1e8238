import subprocess
import sys

import pytest

SCRIPT = """
import tqdm
import focus_mm.engine
from mmengine.utils.dl_utils import set_multi_processing

tqdm.tqdm(disable=True)
set_multi_processing()
"""


@pytest.mark.skipif(sys.platform != 'linux', reason='elsewhere our runner spawns')
def test_a_runner_that_follows_a_progress_bar_starts_without_a_warning():
    run = subprocess.run([sys.executable, '-c', SCRIPT], capture_output=True, text=True, check=True)
    assert not run.stderr
