"""Two real processes, as torchrun and Slurm start them."""

import os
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
def launch(tmp_path, data_root, tiny_encoder):
    shutil.copytree(data_root / 'drawing', tmp_path / 'images')
    (tmp_path / 'images/zebra.jpg').write_text('no picture')
    (tmp_path / 'program.py').write_text(PROGRAM)

    def start(launcher, out, **variables):
        command = 'counts', 'discover', 'images', '--backbone', tiny_encoder, '--out', out
        variables = os.environ | dict(FOCUS_MM_CACHE=str(tmp_path / f'{out} cache')) | variables
        line = sys.executable, *launcher, 'program.py', *command
        return subprocess.Popen(line, cwd=tmp_path, env=variables)

    return start


def under_slurm(launch, outs):
    with socket.create_server(('127.0.0.1', 0)) as probe:
        port = str(probe.getsockname()[1])
    job = dict(MASTER_ADDR='127.0.0.1', MASTER_PORT=port)
    job |= dict(SLURM_STEP_NUM_TASKS='2', SLURM_STEP_NODELIST='node')
    tasks = [
        launch([], out, SLURM_PROCID=str(rank), SLURM_LOCALID=str(rank), **job)
        for rank, out in enumerate(outs)
    ]
    return [task.wait(150) for task in tasks]


def counts(tmp_path):
    return sorted(map(int, (tmp_path / 'counts').read_text().split()))


@pytest.mark.parametrize('launcher', ['torchrun', 'slurm'])
def test_two_processes_share_the_images_and_give_the_result_of_one(
    tmp_path, launch, tiny_encoder, launcher, monkeypatch
):
    if launcher == 'slurm':
        assert under_slurm(launch, ['two', 'two']) == [0, 0]
    else:
        torchrun = '-m', 'torch.distributed.run', '--standalone', '--nproc-per-node=2'
        assert launch([*torchrun, '--local-addr=127.0.0.1'], 'two').wait(150) == 0
    assert counts(tmp_path) == [15, 17]

    # Like the pair, it starts without the converted network that other tests leave in the cache.
    monkeypatch.setenv('FOCUS_MM_CACHE', str(tmp_path / 'one cache'))
    one, two = tmp_path / 'one', tmp_path / 'two'
    main(['discover', str(tmp_path / 'images'), '--backbone', tiny_encoder, '--out', str(one)])
    for name in ('clusters.csv', 'skipped.csv'):
        assert (one / name).read_text() == (two / name).read_text()
    alone, together = (np.load(each / 'embeddings.npz')['embeddings'] for each in (one, two))
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_tasks_with_different_commands_each_do_their_own(tmp_path, launch):
    assert under_slurm(launch, ['first', 'second']) == [0, 0]
    assert counts(tmp_path) == [32, 32]
    assert (tmp_path / 'second/clusters.csv').exists()
