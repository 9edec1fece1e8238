"""Two real processes, as torchrun and Slurm start them."""

import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest

from focus_mm.cli import main

# Counts what each process embeds.
PROGRAM = """
import os, sys
from focus_mm.cli import main
from focus_mm.discovery.encoders.pretrained import PretrainedEncoder
embed, counts = PretrainedEncoder.embed, []
PretrainedEncoder.embed = lambda self, views: counts.append(len(views)) or embed(self, views)
main(sys.argv[2:])
with open(sys.argv[1], 'a') as stream:
    print(sum(counts), file=stream)
"""


@pytest.fixture
def command(tmp_path, data_root, tiny_encoder, monkeypatch):
    """The program's arguments, all but the folder for the results."""
    shutil.copytree(data_root / 'drawing', tmp_path / 'images')
    (tmp_path / 'images/zebra.jpg').write_text('no picture')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv('FOCUS_MM_CACHE', str(tmp_path / 'cache'))
    return 'counts', 'discover', 'images', '--backbone', tiny_encoder, '--out'


@pytest.fixture
def under_slurm(tmp_path, command, start_script):
    def run(*outs):
        with socket.create_server(('127.0.0.1', 0)) as probe:
            port = str(probe.getsockname()[1])
        job = dict(MASTER_ADDR='127.0.0.1', MASTER_PORT=port)
        job |= dict(SLURM_STEP_NUM_TASKS='2', SLURM_STEP_NODELIST='node')
        tasks = []
        for rank, out in zip('01', outs, strict=True):
            own = dict(
                SLURM_PROCID=rank, SLURM_LOCALID=rank, FOCUS_MM_CACHE=f'{tmp_path}/{out} cache'
            )
            tasks.append(start_script(PROGRAM, *command, out, **job, **own))
        assert [task.join(150) or task.exitcode for task in tasks] == [0, 0]

    return run


def counts(tmp_path):
    return sorted(map(int, (tmp_path / 'counts').read_text().split()))


@pytest.mark.parametrize('launcher', ['torchrun', 'slurm'])
def test_two_processes_share_the_images_and_give_the_result_of_one(
    tmp_path, command, under_slurm, tiny_encoder, launcher, monkeypatch
):
    if launcher == 'slurm':
        under_slurm('two', 'two')
    else:
        torchrun = '-m', 'torch.distributed.run', '--standalone', '--nproc-per-node=2'
        (tmp_path / 'program.py').write_text(PROGRAM)
        line = sys.executable, *torchrun, '--local-addr=127.0.0.1', 'program.py', *command, 'two'
        subprocess.run(line, check=True, timeout=150)
    assert counts(tmp_path) == [15, 17]

    # Like the pair, it starts without the converted network that other tests leave in the cache.
    monkeypatch.setenv('FOCUS_MM_CACHE', str(tmp_path / 'one cache'))
    one, two = tmp_path / 'one', tmp_path / 'two'
    main(['discover', str(tmp_path / 'images'), '--backbone', tiny_encoder, '--out', str(one)])
    for name in ('clusters.csv', 'skipped.csv'):
        assert (one / name).read_text() == (two / name).read_text()
    alone, together = (np.load(each / 'embeddings.npz')['embeddings'] for each in (one, two))
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_tasks_with_different_commands_each_do_their_own(tmp_path, under_slurm):
    under_slurm('first', 'second')
    assert counts(tmp_path) == [32, 32]
    assert (tmp_path / 'second/clusters.csv').exists()
