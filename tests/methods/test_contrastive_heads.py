"""GCD, SimGCD, CMS, SelEx and InfoSieve, against slow and obvious versions of their losses."""

import math

import pytest
import torch
from torch.nn.functional import normalize

from focus_mm.methods.unit_linear import UnitLinear
from focus_mm.models import losses

from .builders import (
    CLASSES,
    WIDTH,
    build,
    loss_of,
    make_batch,
    read_source,
    same_class,
    same_image,
    slow_contrast,
)

pytestmark = pytest.mark.usefixtures('seeded')


def test_the_gram_matrix_gives_the_products_and_gradients_of_the_wide_outputs():
    layer, rows = UnitLinear(5, 24), torch.randn(6, 5, requires_grad=True)
    outputs, pull = layer(rows), torch.randn(3, 6, 6)
    slow = torch.stack([outputs[:, :width] @ outputs[:, :width].T for width in (6, 12, 24)])
    fast = torch.stack(layer.nested_products(rows, [6, 12, 24]))
    torch.testing.assert_close(fast, slow)
    gradients = [torch.autograd.grad(each, (rows, layer.weight), pull) for each in (fast, slow)]
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


def test_gcd_contrasts_the_last_layers_outputs():
    head, batch = build('gcd'), make_batch()
    outputs = normalize(head.last_layer(batch.z), dim=-1)
    expected = dict(
        loss_nce=0.65 * losses.info_nce(outputs, 1.0),
        loss_supcon=0.35 * losses.sup_con(outputs, batch.labels, 0.07),
    )
    torch.testing.assert_close(loss_of(head, batch), expected)


@pytest.mark.parametrize(('progress', 'temperature'), [(0, 0.07), (0.075, 0.055), (0.9, 0.04)])
def test_simgcd_distils_each_view_from_the_other_and_balances(progress, temperature):
    head, batch = build('simgcd'), make_batch()
    head.anneal(progress)
    cosines = normalize(batch.feature, dim=-1) @ normalize(head.prototypes.weight).T
    teachers = (cosines.detach().flip(1) / temperature).softmax(-1)
    distillation = -(teachers * (cosines / 0.1).log_softmax(-1)).sum(-1).mean()
    mean = (cosines / 0.1).softmax(-1).mean((0, 1))
    terms = head.terms(batch)
    torch.testing.assert_close(terms['balance'], math.log(6) + (mean * mean.log()).sum())
    torch.testing.assert_close(terms['distillation'], distillation)
    both = terms['distillation'], distillation
    torch.testing.assert_close(*(torch.autograd.grad(x, head.prototypes.weight) for x in both))


def test_cms_contrasts_shifted_embeddings_against_negatives_only():
    head, batch = read_source(build('cms', num_neighbours=3), make_batch(20)), make_batch()
    shifted = []
    for row in head.embed(batch).flatten(0, 1):
        nearest = sorted(head.memory, key=lambda other, row=row: -(other @ row).item())
        shifted.append(normalize(row + sum(nearest[1:4]) / 3, dim=0))
    similarity = torch.stack(shifted) @ torch.stack(shifted).T / 0.25
    expected = slow_contrast(similarity, same_image, lambda a, b: not same_image(a, b))
    torch.testing.assert_close(head.terms(batch)['mean_shift'], expected)


@pytest.fixture
def selex():
    """Classes 0 and 2 lie close together, and so do 1 and 3."""
    axes = torch.eye(WIDTH)
    feature = torch.stack([axes[label % 2] + 0.2 * axes[4 + label] for label in range(CLASSES)])
    batch = make_batch()._replace(feature=feature.repeat(2, 1)[:, None].expand(-1, 2, -1))
    return read_source(build('selex'), batch), batch


def test_selex_contrasts_coarser_groups_on_fewer_outputs(selex):
    head, batch = selex
    outputs = normalize(head.last_layer(batch.z.flatten(0, 1)))
    half, quarter = (-torch.cdist(outputs[:, :n], outputs[:, :n]) / 0.07 for n in (16, 8))
    coarse = slow_contrast(quarter, lambda a, b: a // 2 % 2 == b // 2 % 2)
    expected = slow_contrast(half, same_class) / 2 + coarse / 4
    torch.testing.assert_close(head.terms(batch)['levels'], expected)


def test_selex_smooths_towards_views_beyond_a_group(selex):
    head, batch = selex
    feature = batch.feature.clone()
    feature[0, 0] = -torch.eye(WIDTH)[1]
    feature[0, 1] = torch.eye(WIDTH)[0] + 0.6 * torch.eye(WIDTH)[9]
    remoteness = head.remoteness(batch._replace(feature=feature))
    # Column 2 is of class 1, and columns 8 and 9 are of class 0.
    assert [remoteness[0, 2], remoteness[1, 8], remoteness[9, 8]] == [1.5, 1, 0]
    targets = losses.smoothed_targets(batch.same_image, remoteness, 0.75)
    torch.testing.assert_close(targets.sum(1), torch.ones(16))
    assert targets[9, 8] == 0.25


def test_infosieve_hardens_its_bits_and_charges_most_for_the_last():
    head, batch = build('infosieve', num_bits=3), make_batch()
    head.coder[-1].bias.data = torch.tensor([0.5, -0.5, 0.5])
    outputs = normalize(torch.randn(1, 32))
    assert head.encode(outputs)[0].abs().max() < 0.06
    head.anneal(1)
    assert head.encode(outputs)[0].tolist() == [pytest.approx([1, -1, 1])]
    lengths = []
    for kept in torch.eye(3):
        head.masker[-1].bias.data = 40 * kept - 20
        lengths.append(head.terms(batch)['length'].item())
    assert lengths == pytest.approx([1 / 7, 2 / 7, 4 / 7])
