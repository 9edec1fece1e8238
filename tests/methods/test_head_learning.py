"""Each head learns classes that its untrained encoder cannot tell apart."""

import pytest
import torch
from sklearn.metrics import adjusted_rand_score
from torch import nn
from torch.nn.functional import normalize

from focus_mm.models.heads import Batch

from .builders import CLASSES, METHODS, WIDTH, WITH_TARGET, build, loss_of, read_source

pytestmark = pytest.mark.usefixtures('seeded')


@pytest.mark.parametrize('method', METHODS)
def test_a_method_learns_to_tell_classes_apart_under_noise(method):
    def draw():
        """Four channels hold the class; louder noise in the others differs between views."""
        labels = torch.arange(32) % CLASSES
        inputs = torch.randn(32, 2, WIDTH)
        inputs[..., :CLASSES] = 0.1 * inputs[..., :CLASSES] + torch.eye(CLASSES)[labels, None]
        feature = encoder(inputs)
        return Batch(feature, normalize(feature, dim=-1), labels)

    def neighbour_accuracy():
        batch = draw()
        cosines = (batch.z[:, 0] @ batch.z[:, 1].T).fill_diagonal_(-2)
        return (batch.labels[cosines.argmax(1)] == batch.labels).float().mean()

    encoder, head = nn.Linear(WIDTH, WIDTH), build(method)
    optimiser = torch.optim.Adam([*encoder.parameters(), *head.parameters()], lr=0.02)
    before = neighbour_accuracy()
    for step in range(60):
        if step % 20 == 0:
            read_source(head, draw())
        for module in head.modules():
            if hasattr(module, 'anneal'):
                module.anneal(step / 59)
        optimiser.zero_grad()
        sum(loss_of(head, draw(), generated=range(24, 32)).values()).backward()
        optimiser.step()
    assert before < 0.6
    assert neighbour_accuracy() > 0.9


def accuracy_on_novel_classes(head, encoder, num_images=144, noise=1.0):
    """Train on the first images of 144. Only the first 48, of classes 0 to 3, have labels."""
    classes = torch.cat([torch.arange(48) % 4, torch.arange(96) % 4 + 4])
    optimiser = torch.optim.Adam([*encoder.parameters(), *head.parameters()], lr=0.02)

    def draw(rows):
        """Eight channels hold the class. The others are noisy in the unlabelled images alone."""
        inputs = torch.randn(len(classes), 2, WIDTH)
        inputs[..., :8] = 0.1 * inputs[..., :8] + torch.eye(8)[classes, None]
        inputs[..., 8:] *= noise * (classes >= 4)[:, None, None]
        feature = encoder(inputs[rows])
        return Batch(feature, normalize(feature, dim=-1), classes.where(classes < 4, -1)[rows])

    for step in range(100):
        if step % 10 == 0:
            read_source(head, draw(slice(num_images)))
        optimiser.zero_grad()
        sum(loss_of(head, draw(slice(num_images))).values()).backward()
        optimiser.step()
    z, novel = draw(slice(48, None)).z, classes[48:]
    nearest = (z[:, 0] @ z[:, 1].T).fill_diagonal_(-2).topk(10).indices
    return (novel[nearest] == novel[:, None]).float().mean()


@pytest.mark.parametrize('method', WITH_TARGET)
def test_unlabelled_images_teach_classes_that_the_labelled_ones_cannot(method):
    assert accuracy_on_novel_classes(build(method), nn.Linear(WIDTH, WIDTH), num_images=48) < 0.75
    assert accuracy_on_novel_classes(build(method), nn.Linear(WIDTH, WIDTH)) > 0.9


def test_palgcds_first_stage_learns_novel_classes_from_its_association():
    def train(**options):
        """The association needs features that are of some use from the start."""
        torch.manual_seed(0)
        encoder, head = nn.Linear(WIDTH, WIDTH), build('palgcd', **options)
        nn.init.eye_(encoder.weight)
        head.set_stage(0)
        return accuracy_on_novel_classes(head, encoder, noise=0.6), head.groups[48:]

    (alone, _), (associated, groups) = train(threshold=0), train()
    assert alone < 0.8
    assert associated > 0.9
    assert adjusted_rand_score(groups, torch.arange(96) % 4) == 1
