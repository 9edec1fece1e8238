import math

import pytest
import torch
from torch.nn.functional import normalize

from focus_mm.models import losses

LABELS = torch.tensor([0, 2, 0, 1, 2])


@pytest.fixture
def z():
    torch.manual_seed(0)
    return normalize(torch.randn(5, 2, 8), dim=-1).requires_grad_()


def slow_contrastive(z, groups, temperature):
    rows = [(view, group) for views, group in zip(z, groups, strict=True) for view in views]
    terms = []
    for index, (anchor, group) in enumerate(rows):
        others = rows[:index] + rows[index + 1 :]
        total = sum(torch.exp(anchor @ other / temperature) for other, _ in others)
        own = [torch.exp(anchor @ other / temperature) for other, g in others if g == group]
        if own:
            terms.append(-sum(torch.log(term / total) for term in own) / len(own))
    return sum(terms) / len(terms)


def test_info_nce(z):
    torch.testing.assert_close(losses.info_nce(z, 0.7), slow_contrastive(z, range(5), 0.7))


@pytest.mark.parametrize('num_views', [1, 2])
def test_sup_con_in_value_and_gradient(z, num_views):
    fast = losses.sup_con(z[:, :num_views], LABELS, 0.07)
    slow = slow_contrastive(z[:, :num_views], LABELS, 0.07)
    torch.testing.assert_close(fast, slow)
    torch.testing.assert_close(torch.autograd.grad(fast, z), torch.autograd.grad(slow, z))


def test_prototype_contrastive_leaves_out_unseen_classes(z):
    prototypes = torch.randn(3, 8)
    terms = [
        -torch.stack([torch.cosine_similarity(view, prototypes[k], 0) / 0.1 for k in (0, 1)])
        .softmax(0)[label]
        .log()
        for views, label in zip(z, LABELS, strict=True)
        for view in views
        if label != 2
    ]
    seen = torch.tensor([True, True, False])
    actual = losses.prototype_contrastive(z, LABELS, prototypes, seen, 0.1)
    torch.testing.assert_close(actual, sum(terms) / len(terms))


@pytest.mark.parametrize('size', [1, 3])
def test_a_batch_without_positives_gives_zero_and_no_gradient(z, size):
    loss = losses.sup_con(z[:size, :1], torch.arange(size), 0.07)
    loss.backward()
    assert loss == 0
    assert not z.grad.any()


def test_energy_and_entropy():
    rows = [[1.0, 2.0, -1.0], [-9.0, -8.0, -9.0]]
    totals = [sum(math.exp(logit / 2) for logit in row) for row in rows]
    energies = [-2 * math.log(total) for total in totals]
    assert energies[0] < 5 < energies[1]
    probabilities = [math.exp(g / 2) / totals[i] for i, row in enumerate(rows) for g in row]
    logits = torch.tensor(rows)
    assert losses.free_energy(logits, 2).tolist() == pytest.approx(energies)
    assert losses.energy_hinge(logits, 5, 2).item() == pytest.approx((5 - energies[0]) / 2)
    entropy = -sum(p * math.log(p) for p in probabilities) / 2
    assert losses.mean_entropy(logits, 2).item() == pytest.approx(entropy)
