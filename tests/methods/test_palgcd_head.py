"""PAL-GCD's proxies, against slow and obvious versions of their loss."""

import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy, normalize

from focus_mm import methods

from .builders import build, loss_of, make_batch, read_source

pytestmark = pytest.mark.usefixtures('seeded')


def test_palgcd_contrasts_with_the_nearest_proxies_which_follow_in_the_first_stage():
    head, batch = read_source(build('palgcd', num_candidates=2), make_batch()), make_batch()
    proxies, points = head.proxies.clone(), normalize(head.norm(batch.feature.flatten(0, 1)))
    expected, followed = 0, proxies.clone()
    for point, label in zip(points.detach(), batch.view_labels, strict=True):
        logits = proxies @ point / 0.05
        rival = max(logit for index, logit in enumerate(logits) if index != label)
        expected += nn.functional.softplus(rival - logits[label]) / len(points)
        followed[label] = 0.2 * followed[label] + 0.8 * point

    second = head.terms(batch)
    torch.testing.assert_close((second['proxy'], head.proxies), (0.1 * expected, proxies))
    assert second['ce'] > 0
    head.in_first_stage = True
    first = head.terms(batch)
    torch.testing.assert_close((sum(first.values()), head.proxies), (expected, normalize(followed)))


def test_palgcd_draws_unlabelled_images_to_the_proxies_of_their_groups(monkeypatch):
    groups = torch.tensor([0, 1, 2, 3, 0, 4, -1, 4])
    monkeypatch.setattr('focus_mm.methods.palgcd.head.associate', lambda *_: groups.numpy())
    batch = make_batch(num_unlabelled=4)
    head = read_source(build('palgcd'), batch).eval()
    points = normalize(head.norm(batch.feature.flatten(0, 1)))
    proxies = normalize(torch.stack([points[::2][groups == each].mean(0) for each in range(5)]))
    logits, terms = points @ proxies.T / 0.05, loss_of(head, batch)
    expected = cross_entropy(logits, groups.repeat_interleave(2), ignore_index=-1)
    torch.testing.assert_close(terms['loss_proxy'], 0.1 * expected)
    # SimGCD's terms see no group.
    for name, term in methods.SimGCDHead.terms(head, batch).items():
        torch.testing.assert_close(terms[f'loss_{name}'], head.objective.weights[name] * term)
