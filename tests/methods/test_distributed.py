from pathlib import Path

import torch

# Each process takes a step alone on the joint batch, and then with the other on its half.
SCRIPT = """
import os, sys, torch
from mmpretrain.structures import DataSample
from torch.nn.functional import normalize
from focus_mm.models import Features, UFAHead, losses

rank, folder = int(sys.argv[1]), sys.argv[2]
sys.path.append(sys.argv[3])
from builders import CLASSES, METHODS, WIDTH, WITH_TARGET, build, make_batch, read_source

def step(method, rank, size):
    torch.manual_seed(0)
    # An interpolated margin lands on a mixture, and rounding would choose its side of the hinge.
    options = dict(margin_quantile=1.0) if method == 'hidisc' else {}
    head = UFAHead(CLASSES, WIDTH) if method == 'focus' else build(method, **options)
    source = make_batch(32, num_unlabelled=28 if method in WITH_TARGET else 0)
    model = torch.nn.ModuleList([torch.nn.Linear(5, WIDTH), read_source(head, source)])
    feature = model[0](torch.randn(8, 2, 5).chunk(size)[rank])
    labels = [0, 1, 1, 2, 0, 0, 3, 1]
    if method in WITH_TARGET:
        labels[4:] = [-1] * 4
    samples = [
        DataSample(metainfo=dict(domain='photo', sample_idx=row)).set_gt_label(labels[row])
        for row in torch.arange(8).chunk(size)[rank].tolist()
    ]
    terms = head.loss(Features(feature, None, None, None, normalize(feature, dim=-1)), samples)
    sum(value for name, value in terms.items() if 'loss' in name).backward()
    gradients = {name: each.grad for name, each in model.named_parameters() if each.requires_grad}
    return gradients, dict(head.named_buffers())

joint = {method: step(method, 0, 1) for method in ['focus', *METHODS]}
os.environ['GLOO_SOCKET_IFNAME'] = 'lo0' if sys.platform == 'darwin' else 'lo'
torch.distributed.init_process_group('gloo', f'file://{folder}/a', rank=rank, world_size=2)
own, weights = torch.ones(2, 3, 4, requires_grad=True), torch.arange(48.0).view(4, 4, 3)
(losses.gather_batch(own).mT.contiguous() * weights).sum().backward()
torch.testing.assert_close(own.grad, 2 * weights.mT.chunk(2)[rank])
torch.save({name: (joint[name], step(name, rank, 2)) for name in joint}, f'{folder}/{rank}.pt')
"""


def test_two_processes_have_the_gradient_and_state_of_the_joint_batch(tmp_path, on_two_ranks):
    on_two_ranks(SCRIPT, tmp_path, Path(__file__).parent)
    first, second = (torch.load(tmp_path / f'{rank}.pt') for rank in '01')
    assert 'statistics.mean' in first['focus'][0][1]
    for method, ((gradients, state), (own_gradients, own_state)) in first.items():
        other_gradients, other_state = second[method][1]
        mean = {name: (own_gradients[name] + other_gradients[name]) / 2 for name in gradients}
        torch.testing.assert_close(
            {method: (mean, own_state, other_state)}, {method: (gradients, state, state)}
        )
