import pytest
import torch
from mmengine import DefaultScope
from mmpretrain.registry import MODELS
from mmpretrain.structures import DataSample
from scipy import stats
from torch.nn.functional import cross_entropy, normalize

from focus_mm.errors import InputError
from focus_mm.models import CosineClsHead, UFAHead, losses
from focus_mm.models.heads.class_statistics import ClassStatistics
from focus_mm.models.heads.outliers import far_outliers, mixed_outliers, tail_outliers


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def statistics():
    """Classes 0 to 2 sit on the axes; class 3 has not been seen."""
    statistics = ClassStatistics(4, 3, decay=0.9)
    statistics.mean[:3] = torch.eye(3)
    statistics.mean[3] = 100
    statistics.variance[:] = torch.tensor([1e-4, 4e-4, 9e-4])
    statistics.seen[:3] = True
    return statistics


def samples(labels):
    return [DataSample().set_gt_label(label) for label in labels]


def follows(values, distribution):
    return stats.kstest(values.numpy(), distribution.cdf).pvalue > 1e-3


def test_cosine_logits_match_the_equation():
    head, z = CosineClsHead(3, 4, init_scale=7), torch.randn(2, 4)
    head.weight.data *= torch.tensor([[1.0], [5.0], [0.1]])
    expected = [[7 * (w @ row) / w.norm() / row.norm() for w in head.weight.data] for row in z]
    torch.testing.assert_close(head((z,)), torch.tensor(expected))


def test_statistics_match_a_loop_over_classes():
    statistics, means, variances = ClassStatistics(4, 3, decay=0.8), {}, {}
    for labels in ([0, 0, 1], [1, 1, 2, 2], [0, 2]):
        z, labels = torch.randn(len(labels), 3), torch.tensor(labels)
        statistics.update(z, labels)
        for label in labels.unique().tolist():
            own = z[labels == label]
            means[label] = 0.8 * means.get(label, own.mean(0)) + 0.2 * own.mean(0)
            variance = ((own - means[label]) ** 2).mean(0)
            variances[label] = 0.8 * variances.get(label, variance) + 0.2 * variance
    assert statistics.seen.tolist() == [True, True, True, False]
    torch.testing.assert_close(statistics.mean[:3], torch.stack([*means.values()]))
    torch.testing.assert_close(statistics.variance[:3], torch.stack([*variances.values()]))


def test_tail_sampler_draws_inflated_gaussians_of_the_seen_classes(statistics):
    drawn = tail_outliers(statistics, 6000, inflation=2.0)
    classes = drawn.argmax(1)
    assert stats.chisquare(classes.bincount()).pvalue > 1e-3
    standardised = (drawn - statistics.mean[classes]) / (2 * statistics.variance[0]).sqrt()
    assert all(follows(column, stats.norm()) for column in standardised.T)


def test_mixing_sampler_draws_dirichlet_weights_and_noise(statistics):
    weights = mixed_outliers(statistics, 6000, size=3, noise=0.0)
    assert all(follows(column, stats.beta(1, 2)) for column in weights.T)
    assert ((mixed_outliers(statistics, 100, size=2, noise=0.0) > 0).sum(1) == 2).all()
    # More classes are asked for than have been seen.
    noisy = mixed_outliers(statistics, 6000, size=9, noise=0.1)
    assert follows(noisy.sum(1), stats.norm(1, 0.1 * 3**0.5))


def test_far_sampler_is_uniform_on_the_sphere(statistics):
    drawn = far_outliers(statistics, 6000)
    torch.testing.assert_close(drawn.norm(dim=1), torch.ones(6000))
    # In three dimensions each coordinate of such a point is uniform.
    assert all(follows(column, stats.uniform(-1, 2)) for column in drawn.T)


def test_each_term_carries_the_weight_of_the_paper():
    head, z = UFAHead(3, 8), normalize(torch.randn(4, 2, 8), dim=-1)
    labels = torch.tensor([0, 1, 2, 0])
    torch.manual_seed(1)
    terms = head.loss((z,), samples(labels))
    torch.manual_seed(1)
    outliers = head.classify(head.sample_outliers())
    assert len(outliers) == 64
    expected = dict(
        loss_nce=0.65 * losses.info_nce(z, 0.7),
        loss_supcon=0.35 * losses.sup_con(z, labels, 0.07),
        loss_ce=sum(cross_entropy(head.classify(z[:, view]), labels) for view in (0, 1)) / 2,
        loss_energy=0.5 * losses.energy_hinge(outliers, 5, 1),
        loss_entropy=-0.5 * losses.mean_entropy(outliers, 1),
    )
    torch.testing.assert_close(terms, expected)


@pytest.mark.parametrize('supcon', ['pairs', 'prototypes'])
@pytest.mark.parametrize('labels', [[0], [1, 1, 1], [0, 1, 2]])
def test_degenerate_batches_give_finite_losses_and_gradients(supcon, labels):
    head = UFAHead(3, 8, supcon=supcon)
    for _ in range(2):
        z = torch.ones(len(labels), 2, 8, requires_grad=True)
        total = sum(head.loss((z,), samples(labels)).values())
        total.backward()
        assert all(value.isfinite().all() for value in (total, z.grad, head.weight.grad))


def test_statistics_are_saved_and_stay_still_in_eval_mode():
    head = UFAHead(3, 8).eval()
    head.loss((torch.randn(2, 8),), samples([0, 1]))
    assert not head.state_dict()['statistics.seen'].any()


def test_a_mistyped_option_lists_the_choices():
    with pytest.raises(InputError, match=r"'infonce'.*nce, supcon"):
        UFAHead(3, 8, loss_weights=dict(infonce=1))


@pytest.mark.parametrize('kind', ['focus_mm.CosineClsHead', 'focus_mm.UFAHead'])
def test_heads_learn_in_the_stock_image_classifier(kind):
    with DefaultScope.overwrite_default_scope('mmpretrain'):
        model = MODELS.build(
            dict(
                type='ImageClassifier',
                backbone=dict(type='ResNet', depth=18, base_channels=4, stem_channels=4),
                neck=dict(type='GlobalAveragePooling'),
                head=dict(type=kind, num_classes=3, in_channels=32),
            )
        )
    images, labels = torch.randn(6, 3, 32, 32), [0, 1, 2] * 2
    optimiser = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(25):
        terms = model(images, samples(labels), mode='loss')
        optimiser.zero_grad()
        sum(terms.values()).backward()
        optimiser.step()
    assert 'loss_nce' not in terms
    assert [sample.pred_label.item() for sample in model(images, mode='predict')] == labels
