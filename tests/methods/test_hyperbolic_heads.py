"""The Poincare ball, HypCD and HiDISC, against slow and obvious versions of their mathematics."""

import itertools

import pytest
import torch
from torch import nn

from focus_mm.methods.poincare_ball import PoincareBall

from .builders import build, make_batch, same_class, same_image, slow_contrast

pytestmark = pytest.mark.usefixtures('seeded')


def test_the_ball_measures_the_length_of_a_mobius_difference():
    ball, vectors, c = PoincareBall(radius=1.5, curvature=0.3), torch.randn(6, 3), 0.3
    lengths = vectors.norm(dim=1, keepdim=True)
    assert lengths.min() < 1.5 < lengths.max()
    points = vectors / lengths * (c**0.5 * lengths.clamp(max=1.5)).tanh() / c**0.5
    torch.testing.assert_close(ball.exp_map(vectors), points)
    ball.anneal(0.75)
    similarity = ball.similarity(vectors @ vectors.T)
    for a, b in itertools.permutations(range(6), 2):
        x, y = -points[a], points[b]
        top = (1 + 2 * c * x @ y + c * y @ y) * x + (1 - c * x @ x) * y
        difference = top / (1 + 2 * c * x @ y + c**2 * (x @ x) * (y @ y))
        distance = 2 / c**0.5 * (c**0.5 * difference.norm()).atanh()
        cosine = torch.cosine_similarity(points[a], points[b], dim=0)
        torch.testing.assert_close(similarity[a, b], 0.25 * cosine - 0.75 * distance)


def test_hypcd_blends_the_losses_on_angles_and_on_distances():
    head, batch, c = build('hypcd'), make_batch(), 0.1
    head.ball.anneal(0.25)
    head.project = nn.Identity()
    batch = batch._replace(feature=0.3 * batch.feature)
    tangents = batch.feature.flatten(0, 1)
    lengths = tangents.norm(dim=1, keepdim=True)
    assert lengths.min() < 1.2 < lengths.max()
    points = tangents / lengths * (c**0.5 * lengths.clamp(max=1.2)).tanh() / c**0.5
    angles, distances = torch.zeros(2, 16, 16)
    for (a, x), (b, y) in itertools.permutations(enumerate(points), 2):
        angles[a, b] = torch.cosine_similarity(x, y, dim=0)
        stretch = 2 * c * (x - y).square().sum() / (1 - c * x @ x) / (1 - c * y @ y)
        distances[a, b] = (1 + stretch).acosh() / c**0.5
    expected = {
        name: 0.75 * slow_contrast(angles / tau, pairs) + slow_contrast(-distances / tau, pairs) / 4
        for name, tau, pairs in [('nce', 1, same_image), ('supcon', 0.07, same_class)]
    }
    torch.testing.assert_close(head.terms(batch), expected)


def test_hidisc_spreads_its_prototypes_and_draws_each_class_to_its_own():
    head, batch = build('hidisc'), make_batch()
    head.init_weights()
    # The corners of a regular simplex.
    assert (head.prototypes @ head.prototypes.T - 2 * torch.eye(4)).max() < -1 / 3 + 0.1
    points = head.ball.exp_map(head.last_layer(batch.z)).tanh()
    gaps = (points - head.prototypes[batch.labels, None]).square().sum(-1)
    expected = (gaps.log() - 1.75 * (1 - points.square().sum(-1)).log()).mean()
    torch.testing.assert_close(head.terms(batch)['busemann'], expected)


def test_hidisc_takes_its_margin_from_the_first_batch_alone():
    head, point = build('hidisc'), torch.randn(1, 32)
    # Mixtures of one point are that point.
    assert head.repel_mixtures(point.expand(4, -1)) == 0
    margin = head.busemann(point).min()
    close = 0.8 * head.prototypes[:1]
    expected = margin - head.busemann(close).min()
    torch.testing.assert_close(head.repel_mixtures(close.expand(4, -1)), expected)
    assert expected > 0
