import json

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import normalize

from focus_mm import apis
from focus_mm.errors import InputError
from focus_mm.methods import TetherHead
from focus_mm.methods.tether.lesson import NO_CLUSTER, prepare_lesson
from focus_mm.models.records import Normalisation

from .builders import CLASSES, WIDTH, loss_of, make_batch

pytestmark = pytest.mark.usefixtures('seeded')


def test_the_tether_is_the_cross_entropy_with_the_teacher_within_a_domain():
    batch, head = make_batch(12, num_unlabelled=6), TetherHead(CLASSES, WIDTH)
    domains = torch.arange(12) // 6
    lesson = prepare_lesson(normalize(torch.randn(12, 5)), batch.labels, domains)
    head.lesson = lesson._replace(clusters=torch.tensor([NO_CLUSTER] * 6 + [0, 0, 1, 1, 1, 2]))
    views, total = batch.z.flatten(0, 1), 0
    for row, view in enumerate(views):
        own = row // 2
        others = [each for each in range(24) if each // 2 != own and each // 12 == row // 12]
        images = torch.tensor(others) // 2
        taught = lesson.vectors[images] @ lesson.vectors[own]
        if own >= 6:
            taught = (taught + (head.lesson.clusters[images] == head.lesson.clusters[own])) / 2
        total -= (taught / 0.1).softmax(0) @ (views[others] @ view / 0.1).log_softmax(0)
    torch.testing.assert_close(loss_of(head, batch)['loss_tether'], total / 24)


def test_each_domain_is_clustered_alone_and_uneven_classes_stay_uneven():
    classes = torch.tensor([0] * 10 + [1] * 10 + ([0] * 60 + [1] * 20 + [2] * 12) * 2)
    domains = torch.tensor([0] * 20 + [1] * 92 + [2] * 92)
    vectors = torch.eye(32)[classes] + 2 * torch.eye(32)[10 + domains]
    vectors = normalize(vectors + 0.08 * torch.randn_like(vectors))
    lesson = prepare_lesson(vectors, classes.where(domains == 0, -1), domains)
    assert (lesson.clusters[:20] == NO_CLUSTER).all()
    assert lesson.clusters[20:].equal(classes[20:])


def test_an_image_that_is_alone_in_its_domain_has_a_finite_gradient():
    batch, head = make_batch(5, num_unlabelled=1), TetherHead(CLASSES, WIDTH)
    head.lesson = prepare_lesson(normalize(torch.randn(5, 5)), batch.labels, torch.arange(5) // 4)
    batch.z.requires_grad_()
    sum(loss_of(head, batch).values()).backward()
    assert batch.z.grad.isfinite().all()


def test_a_missing_hook_is_named():
    with pytest.raises(InputError, match='TeacherHook'):
        loss_of(TetherHead(CLASSES, WIDTH), make_batch())


def test_a_teacher_alone_teaches_what_only_it_can_see(
    tmp_path, make_config, learning, tiny_weights
):
    # Filters that add up to nothing over the channels are blind to the greys that hide the tints.
    weights, std = load_file(tiny_weights), torch.tensor(Normalisation().std)[:, None, None]
    filters = weights['patch_embed.proj.weight']
    weights['patch_embed.proj.weight'] = 20 * std * (filters - filters.mean(1, keepdim=True))
    save_file(weights, tmp_path / 'teacher.safetensors')

    def accuracy(teacher):
        head = {'model.head': dict(teacher=teacher, loss_weights=dict(supcon=0))}
        work = tmp_path / str(bool(teacher))
        cfg = make_config(work, learning | head, 'tether_target_vitb16_cars_real')
        checkpoint = apis.train(cfg)
        # The results name the teacher of the checkpoint, whichever the config has.
        scores = apis.test(
            make_config(work, learning, 'tether_target_vitb16_cars_real'), checkpoint
        )
        assert json.loads((work / 'results.json').read_bytes())['meta'].get('teacher') == teacher
        return scores['clustering/night/kmeans/all']

    assert accuracy(None) < 65
    assert accuracy(str(tmp_path / 'teacher.safetensors')) > 90


@pytest.mark.parametrize(
    ('options', 'cause'),
    [({'model.backbone.pretrained': None}, 'no weights'), ({'model.head.teacher': 'vti'}, 'vti')],
)
def test_a_teacher_without_weights_is_refused(tmp_path, make_config, options, cause):
    with pytest.raises(InputError, match=cause):
        apis.train(make_config(tmp_path, options, 'tether_vitb16_cars_real'))
