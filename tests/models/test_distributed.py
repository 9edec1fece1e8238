import subprocess
import sys

import torch

# It runs both alone and as one of two processes, each with its share of the same batch.
SCRIPT = """
import os, sys, torch
from mmpretrain.structures import DataSample
from focus_mm.models import UFAHead

rank, size, folder = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
if size > 1:
    os.environ['GLOO_SOCKET_IFNAME'] = 'lo0' if sys.platform == 'darwin' else 'lo'
    torch.distributed.init_process_group('gloo', f'file://{folder}/a', rank=rank, world_size=size)
torch.manual_seed(0)
layer, head = torch.nn.Linear(5, 8), UFAHead(3, 8)
inputs = torch.randn(6, 2, 5).chunk(size)[rank]
labels = torch.tensor([0, 1, 1, 2, 0, 0]).chunk(size)[rank]
terms = head.loss((layer(inputs),), [DataSample().set_gt_label(int(label)) for label in labels])
sum(terms.values()).backward()
state = dict(layer=layer.weight.grad, head=head.weight.grad)
state['statistics'] = head.statistics.state_dict()
torch.save(state, f'{folder}/{rank}of{size}.pt')
"""


def test_two_processes_have_the_gradient_and_statistics_of_the_joint_batch(tmp_path):
    roles = [('0', '1'), ('0', '2'), ('1', '2')]
    runs = [subprocess.Popen([sys.executable, '-c', SCRIPT, *role, tmp_path]) for role in roles]
    assert [run.wait(timeout=300) for run in runs] == [0, 0, 0]
    joint, *shares = (torch.load(tmp_path / f'{rank}of{size}.pt') for rank, size in roles)
    for name in ('layer', 'head'):
        torch.testing.assert_close((shares[0][name] + shares[1][name]) / 2, joint[name])
    for share in shares:
        torch.testing.assert_close(share['statistics'], joint['statistics'])
