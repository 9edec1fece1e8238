"""Each loss against a literal version, with loops over samples, levels and classes."""

import math

import pytest
import torch
from torch.nn.functional import cosine_similarity

from focus_mm.methods.cfsg import losses

LINEAGE = torch.tensor([[0, 1, 2, 3, 4, 5], [0, 0, 0, 1, 2, 2], [0, 0, 0, 0, 1, 1]])
BATCHES = {
    'mixed': [4, 0, 1, 0, 2, 5, 3, 4, 1],
    'one class': [2, 2, 2],
    'no siblings': [0, 4, 0],
    'one image': [3],
}


@pytest.fixture(params=BATCHES.values(), ids=BATCHES)
def labels(request):
    return LINEAGE.T[request.param]


def features(*shape):
    torch.manual_seed(0)
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)


def r(vectors):
    pairs = [(a, b) for a in vectors for b in vectors if a is not b]
    return sum(cosine_similarity(a, b, dim=0) ** 2 for a, b in pairs) ** 0.5


def prototypes(pooled, labels, level):
    own = labels[:, level]
    return {label: pooled[own == label, level].mean(0) for label in set(own.tolist())}


def assert_same(fast, slow, inputs):
    slow = slow + 0 * inputs.sum()
    torch.testing.assert_close(fast, slow)
    torch.testing.assert_close(*(torch.autograd.grad(each, inputs) for each in (fast, slow)))


def test_class_similarity(labels):
    pooled = features(len(labels), 3, 7)
    levels = [prototypes(pooled, labels, level).values() for level in range(3)]
    slow = sum(map(r, levels)) / sum(map(len, levels))
    assert_same(losses.class_similarity(pooled, labels), slow, pooled)


def test_sibling_similarity(labels):
    pooled = features(len(labels), 3, 7)
    total = count = 0
    for level in range(2):
        parent_of = dict(labels[:, level : level + 2].tolist())
        children = prototypes(pooled, labels, level)
        for parent in set(parent_of.values()):
            family = [vector for child, vector in children.items() if parent_of[child] == parent]
            if len(family) > 1:
                total, count = total + r(family), count + len(family) ** 2
    assert_same(losses.sibling_similarity(pooled, labels), total / max(count, 1), pooled)


def test_decorrelation():
    profiles = features(5, 3, 3, 4)
    roots = [sum(r(list(sample[level])) ** 2 for sample in profiles) ** 0.5 for level in range(3)]
    assert_same(losses.decorrelation(profiles), sum(roots) / (5 * 3), profiles)


def test_level_similarity():
    common = features(5, 3, 4, 7)
    total = 0
    for sample in common:
        for level in range(2):
            pairs = zip(sample[level], sample[level + 1], strict=True)
            total += sum(cosine_similarity(a, b, dim=0) ** 2 for a, b in pairs) ** 0.5
    assert_same(losses.level_similarity(common), total / (5 * 2), common)


def test_fine_alignment_and_its_detached_target(labels):
    joint = features(len(labels), 6 + 3 + 2)
    logits = joint.split([6, 3, 2], dim=1)
    total = 0
    for row, label in enumerate(labels[:, 0]):
        target = 0.3 * torch.eye(6, dtype=torch.float64)[label]
        for level in (1, 2):
            inherited = [logits[level][row, ancestor].detach() for ancestor in LINEAGE[level]]
            target = target + 0.7 * torch.stack(inherited).softmax(0) / 2
        total += (target * (target.log() - logits[0][row].log_softmax(0))).sum()
    fast = losses.fine_alignment(logits, labels[:, 0], LINEAGE, 0.3)
    assert_same(fast, total / len(labels), joint)


def test_the_label_share_follows_the_authors_sigmoid():
    for progress in (0, 0.1, 0.25, 1):
        sigmoid = 2 / (1 + math.exp(-10 * progress)) - 1
        assert losses.label_share(progress) == pytest.approx(0.1 + 0.8 * sigmoid)


def test_nothing_to_compare_gives_zero():
    pooled = features(3, 3, 7)
    assert losses.class_similarity(pooled, LINEAGE.T[BATCHES['one class']]) == 0
    assert losses.sibling_similarity(pooled, LINEAGE.T[BATCHES['no siblings']]) == 0
    assert losses.level_similarity(features(3, 1, 4, 7)) == 0
