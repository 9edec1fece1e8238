"""DG2CD-Net and CDAD-Net, against slow and obvious versions of their losses."""

import pytest
import torch
from torch.nn.functional import cross_entropy, normalize

from focus_mm.models import losses
from focus_mm.models.heads import Batch

from .builders import CLASSES, WIDTH, build, loss_of, make_batch, read_source, same_image

pytestmark = pytest.mark.usefixtures('seeded')


def test_dg2cd_reads_no_label_of_a_generated_image():
    head, batch = build('dg2cd'), make_batch(12)
    head.set_episode('photo', held_out=[3])
    labelled = [0, 1, 2, 4, 5]
    terms = loss_of(head, batch, generated=set(range(12)) - set(labelled))
    source = Batch(*(field[labelled] for field in batch))
    logits = head.classifier(source.feature.flatten(0, 1))[:, [0, 1, 2, 4]]
    torch.testing.assert_close(terms['loss_ce'], cross_entropy(logits, source.view_labels))
    outputs = normalize(head.last_layer(source.z), dim=-1)
    expected = 0.35 * losses.sup_con(outputs, source.labels, 0.07)
    torch.testing.assert_close(terms['loss_supcon'], expected)


def test_dg2cd_sets_the_features_against_the_classifier():
    head, features = build('dg2cd'), torch.randn(5, WIDTH, requires_grad=True)
    unknown = head.classifier(features).softmax(1)[:, -1]
    plain = -(unknown.log() + (1 - unknown).log()).sum() / 2
    inputs = features, head.classifier[0].weight
    to_features, to_weight = torch.autograd.grad(plain, inputs)
    gradients = torch.autograd.grad(head.decidedness(features).sum(), inputs)
    torch.testing.assert_close(gradients, (-to_features, to_weight))


def test_cdad_on_the_source_alone_adds_a_classifier_to_gcd():
    batch = make_batch()
    head = read_source(build('cdad'), batch)
    means = torch.stack([batch.feature[label::CLASSES, 0].mean(0) for label in range(CLASSES)])
    outputs = normalize(head.last_layer(batch.z), dim=-1)
    placed = head.discriminator(batch.feature.flatten(0, 1))
    profiles = torch.cosine_similarity(placed[:, None], means, dim=-1)
    expected = dict(
        loss_nce=0.8 * losses.info_nce(outputs, 1.0),
        loss_supcon=0.2 * losses.sup_con(outputs, batch.labels, 0.07),
        loss_ce=cross_entropy(profiles, batch.view_labels),
    )
    torch.testing.assert_close(loss_of(head, batch), expected)


def test_cdad_sets_the_targets_features_against_the_discriminator():
    batch = make_batch(num_unlabelled=4)
    head = read_source(build('cdad'), batch).double()
    head.prototypes, head.memory = head.prototypes.double(), head.memory.double()
    batch = batch._replace(feature=batch.feature.double().requires_grad_(), z=batch.z.double())
    source, target = (head.profile(half.flatten(0, 1)) for half in batch.feature.chunk(2))
    plain = cross_entropy(target / 0.1, torch.full_like(target, 1 / CLASSES))
    terms, inputs = head.terms(batch), (batch.feature, head.discriminator[0].weight)
    torch.testing.assert_close(terms['ce'], cross_entropy(source, batch.view_labels[:8]))
    to_features, to_weight = torch.autograd.grad(plain, inputs)
    gradients = torch.autograd.grad(terms['adversarial'], inputs)
    assert to_features.any()
    torch.testing.assert_close(gradients, (-to_features, to_weight), rtol=1e-7, atol=1e-14)


def test_cdad_contrasts_each_target_view_with_the_neighbours_of_the_target_views():
    source, batch = make_batch(20, num_unlabelled=12), make_batch(num_unlabelled=4)
    memory, views = normalize(source.feature[8:, 0]), normalize(batch.feature[4:].flatten(0, 1))
    neighbours = [memory[(memory @ view).argsort()[-2]] for view in views]
    expected = 0
    for a, view in enumerate(views):
        odds = [(view @ neighbour).exp() for neighbour in neighbours]
        below = odds[a] + sum(odds[b] for b in range(8) if not same_image(a, b))
        expected -= (odds[a] / below).log() / 8
    terms = read_source(build('cdad'), source).terms(batch)
    torch.testing.assert_close(terms['neighbours'], expected)


def test_cdad_with_a_target_keeps_info_nce_to_it():
    batch = make_batch(num_unlabelled=4)
    head = read_source(build('cdad'), batch)
    outputs = normalize(head.last_layer(batch.z[4:]), dim=-1)
    torch.testing.assert_close(head.terms(batch)['nce'], losses.info_nce(outputs, 1.0))
