import pytest
import torch
from mmpretrain.registry import MODELS
from mmpretrain.structures import DataSample
from safetensors.torch import save_file
from torch.nn.functional import cross_entropy

from focus_mm.errors import InputError
from focus_mm.methods.cfsg import (
    ClosedSetPreprocessor,
    GranularityNeck,
    HierarchyHead,
    TimmBranches,
    losses,
)
from focus_mm.methods.cfsg.head import part_sizes

ANCESTORS = [[0, 0, 1, 2], [0, 0, 0, 1]]
LABELS = [0, 1, 1, 2, 0, 0]
CUTS = [slice(0, 5), slice(5, 8), slice(8, 10)]


def samples(labels=LABELS):
    return [DataSample().set_gt_label(label) for label in labels]


def features(num_levels=3):
    torch.manual_seed(0)
    return GranularityNeck(4, num_levels, 10)((torch.randn(6, 4, 2, 2),))


def make_head(**settings):
    head = HierarchyHead(4, 10, ANCESTORS, **settings)
    head.anneal(0.0)
    for parameter in head.linears.parameters():
        torch.nn.init.normal_(parameter)
    return head


def test_the_split_is_the_authors():
    assert part_sizes(2048, (5, 3, 2)) == [1024, 615, 409]
    assert part_sizes(10, (0.5, 0.3, 0.2)) == [5, 3, 2]


@pytest.mark.parametrize(
    'settings',
    [
        dict(ratio=(1, 1, 0)),
        dict(part_weights=(1, 2)),
        dict(part_weights=(0, 0, 0)),
        dict(part_weights='learned'),
        dict(classifier='best'),
        dict(loss_weights=dict(decor=1)),
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        make_head(**settings)


def test_each_term_gets_its_own_part_sign_and_weight_in_fp32():
    feats, head = features(), make_head(loss_weights=dict(dec=2, cs=3, cd=4, p=5))
    with torch.autocast('cpu', torch.bfloat16):
        terms = head.loss(feats, samples())
    maps, pooled, labels = feats.parts, feats.parts.mean(2), head.lineage.T[LABELS]
    logits = [layer(pooled[:, level]) for level, layer in enumerate(head.linears)]
    profiles = torch.stack([maps[..., cut].sum(-1) for cut in CUTS], dim=2)
    expected = dict(
        loss_fine=losses.fine_alignment(logits, labels[:, 0], head.lineage, 0.1),
        loss_coarse=sum(cross_entropy(logits[level], labels[:, level]) for level in (1, 2)),
        loss_dec=2 * losses.decorrelation(profiles),
        loss_cs=-3 * losses.level_similarity(maps[..., CUTS[0]]),
        loss_cd=-4 * losses.sibling_similarity(pooled[..., CUTS[0]], labels),
        loss_p=5 * losses.class_similarity(pooled[..., CUTS[1]], labels),
    )
    torch.testing.assert_close(terms, expected)


def test_one_level_without_structure_is_cross_entropy():
    feats = features(1)
    head = make_head(num_levels=1, loss_weights=dict(dec=0, cs=0, cd=0, p=0))
    expected = cross_entropy(head.linears[0](feats.part), torch.tensor(LABELS))
    torch.testing.assert_close(head.loss(feats, samples()), dict(loss_fine=expected))


def test_a_part_whose_channels_are_all_off_gives_no_nan():
    feats = features()
    maps = feats.parts.detach().index_fill(-1, torch.arange(8), 0).requires_grad_()
    sum(make_head().loss(feats._replace(parts=maps), samples()).values()).backward()
    assert maps.grad.isfinite().all()


@pytest.mark.parametrize('keep_bias', [False, True])
def test_the_weighted_classifier_is_equation_3(keep_bias):
    feats = features()
    head = make_head(classifier='weighted', part_weights=(6, 3, 1), keep_bias=keep_bias)
    layer, weights = head.linears[0], torch.tensor([0.6, 0.3, 0.1])
    products = [feats.part[:, cut] @ layer.weight[:, cut].T for cut in CUTS]
    expected = torch.stack(products, dim=-1) @ weights + keep_bias * layer.bias
    torch.testing.assert_close(head(feats), expected)
    torch.testing.assert_close(weights @ head.partial_logits(feats.part), expected)


def test_sub_centroids_are_equations_17_to_19_and_skip_unseen_classes():
    feats, head = features(), make_head(classifier='sub_centroids')
    head.loss(feats, samples())
    head.loss(feats._replace(parts=2 * feats.parts), samples())
    logits = head(feats)
    for label in range(3):
        centroid = (0.9 + 0.1 * 2) * feats.part[torch.tensor(LABELS) == label].mean(0)
        distances = torch.stack([(feats.part - centroid)[:, cut].norm(dim=1) for cut in CUTS])
        torch.testing.assert_close(-logits[:, label], torch.tensor([0.75, 0.2, 0.05]) @ distances)
    assert logits[:, 3].isneginf().all()


def test_learnt_weights_train_from_halfway():
    head = make_head(part_weights='learnt')
    assert head.part_weights().tolist() == pytest.approx([0.506, 0.307, 0.186], abs=1e-3)
    sum(head.loss(features(), samples()).values()).backward()
    assert head.weight_logits.grad is None
    head.anneal(0.5)
    sum(head.loss(features(), samples()).values()).backward()
    assert head.weight_logits.grad.abs().min() > 0


@pytest.mark.parametrize(
    ('name', 'adapter', 'side'),
    [
        ('test_resnet', None, 2),
        ('test_mambaout', dict(out_channels=12, kernel_size=1), 2),
        ('test_vit', dict(out_channels=12, kernel_size=3, stride=2, padding=1), 2),
    ],
)
def test_each_of_timms_layouts_becomes_a_map(name, adapter, side):
    backbone = TimmBranches(name, None, img_size=64, adapter=adapter)
    assert backbone(torch.randn(3, 3, 64, 64)).fine.shape == (3, backbone.out_channels, side, side)


def test_a_dual_backbone_starts_from_one_file_and_keeps_the_levels_apart(tmp_path):
    source = TimmBranches('test_resnet', None)
    weights = {key: each.contiguous() for key, each in source.fine[0].model.state_dict().items()}
    save_file(weights, file := tmp_path / 'model.safetensors')
    backbone = dict(model_name='test_resnet', pretrained=str(file), dual=True)
    model = MODELS.build(
        dict(
            type='ImageClassifier',
            backbone=dict(type='focus_mm.TimmBranches', **backbone),
            neck=GranularityNeck(source.out_channels, 3, 10),
            head=make_head(),
        )
    )
    model.init_weights()
    for branch in (model.backbone.fine, model.backbone.coarse):
        torch.testing.assert_close(dict(branch[0].model.state_dict()), weights)
    model(torch.randn(6, 3, 32, 32), samples(), 'loss')['loss_coarse'].backward()
    assert model.backbone.coarse[0].model.conv1[0].weight.grad.any()
    assert not model.backbone.fine[0].model.conv1[0].weight.grad.any()


def test_only_the_references_are_augmented_at_test_time():
    images = torch.randint(256, (1, 1, 3, 16, 16), dtype=torch.uint8).repeat(2, 1, 1, 1, 1)
    flagged = [DataSample(metainfo=dict(is_reference=flag)) for flag in (False, True)]
    batch = dict(inputs=images, view_seeds=torch.zeros(2, 1, dtype=int), data_samples=flagged)
    scored, reference = ClosedSetPreprocessor(mean=[0] * 3, std=[1] * 3)(batch)['inputs']
    assert torch.equal(scored, images[1, 0] / 255)
    assert not torch.allclose(reference, scored, atol=0.05)


# It runs alone, on the joint batch, and then as one of two processes with half of it.
SCRIPT = """
import os, sys, torch
from mmpretrain.structures import DataSample
from focus_mm.models import Features
from focus_mm.methods.cfsg import HierarchyHead

def step(rank, size):
    torch.manual_seed(0)
    layer, head = torch.nn.Linear(5, 10), HierarchyHead(4, 10, [[0, 0, 1, 1]])
    head.anneal(0.0)
    maps = layer(torch.randn(6, 2, 4, 5).chunk(size)[rank])
    labels = torch.tensor([0, 2, 2, 1, 3, 0]).chunk(size)[rank].tolist()
    samples = [DataSample().set_gt_label(label) for label in labels]
    sum(head.loss(Features(None, None, maps, None, None), samples).values()).backward()
    return layer.weight.grad, head.centroids.mean

rank, joint = int(sys.argv[1]), step(0, 1)
os.environ['GLOO_SOCKET_IFNAME'] = 'lo0' if sys.platform == 'darwin' else 'lo'
torch.distributed.init_process_group('gloo', f'file://{sys.argv[2]}/a', rank=rank, world_size=2)
gradient, centroids = step(rank, 2)
torch.distributed.all_reduce(gradient)
torch.testing.assert_close((gradient / 2, centroids), joint)
torch.distributed.destroy_process_group()
"""


def test_two_processes_have_the_gradient_and_centroids_of_the_joint_batch(tmp_path, on_two_ranks):
    on_two_ranks(SCRIPT, tmp_path)
