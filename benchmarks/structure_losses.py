"""Time FSDG's structure losses against a training step of ResNet-50.

The difference between two whole steps is less than their noise. So the head's loss and its
backward pass are timed apart, with and without these terms, on the maps of a real step.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import torch
from mmpretrain.structures import DataSample

from focus_mm.datasets.benchmarks import load_benchmark
from focus_mm.methods.cfsg import GranularityNeck, HierarchyHead, TimmBranches
from focus_mm.utils.memory import keep_freed_memory

BATCH = 32
WEIGHTS = dict(
    none=dict(dec=0, cs=0, cd=0, p=0), FSDG={}, CFSG=dict(dec=0.1, cs=0.0, cd=0.5, p=1.0)
)


def median_seconds(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--amp', action='store_true', help='run backbone and neck in bfloat16')
    autocast = torch.autocast('cpu', torch.bfloat16, enabled=parser.parse_args().amp)
    keep_freed_memory()
    torch.manual_seed(0)
    ancestors = list(load_benchmark('cub').hierarchy.values())
    heads = {
        name: HierarchyHead(200, 2048, ancestors, loss_weights=weights)
        for name, weights in WEIGHTS.items()
    }
    for head in heads.values():
        head.anneal(0.0)
    # A single backbone has the shorter step, and so the larger share.
    body = torch.nn.Sequential(TimmBranches('resnet50', None), GranularityNeck(2048, 4))
    optimizer = torch.optim.SGD([*body.parameters(), *heads['none'].parameters()], momentum=0.9)
    images = torch.randn(BATCH, 3, 224, 224)
    samples = [DataSample().set_gt_label(label) for label in torch.randint(200, (BATCH,)).tolist()]

    def step() -> None:
        with autocast:
            terms = heads['none'].loss(body(images), samples)
        sum(terms.values()).backward()
        optimizer.step()
        optimizer.zero_grad()

    whole = median_seconds(step, 3)
    with torch.no_grad(), autocast:
        feats = body(images)
    feats.parts.requires_grad_()

    def head_seconds(head: HierarchyHead) -> float:
        return median_seconds(
            lambda: torch.autograd.grad(sum(head.loss(feats, samples).values()), feats.parts), 15
        )

    bare = head_seconds(heads.pop('none'))
    print(f'A step without them: {whole:.2f} s on {torch.get_num_threads()} threads')
    for name, head in heads.items():
        added = head_seconds(head) - bare
        print(f"{name}'s terms add {1000 * added:.0f} ms: {added / whole:.1%}")


if __name__ == '__main__':
    main()
