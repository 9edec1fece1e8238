import math

import pytest
import torch
from torchvision.transforms.v2 import RandAugment
from torchvision.transforms.v2 import functional as vision

from focus_mm.models import ViewPreprocessor
from focus_mm.models.augmentation import (
    RAND_AUGMENT,
    SUITES,
    augment_,
    blur,
    cut_out,
    jitter_colour,
    turn_hue,
)
from focus_mm.models.records import Normalisation


@pytest.fixture
def images():
    torch.manual_seed(0)
    return torch.rand(3, 3, 56, 56)


def test_jitter_matches_torchvision_image_by_image(images):
    draws = torch.cat([torch.rand(3, 3), torch.full((3, 1), 0.5)], dim=1)
    for image, actual, own in zip(images, jitter_colour(images, draws), draws, strict=True):
        brightness, contrast, saturation = (0.6 + 0.8 * own[:3]).tolist()
        expected = vision.adjust_contrast(vision.adjust_brightness(image, brightness), contrast)
        torch.testing.assert_close(actual, vision.adjust_saturation(expected, saturation))


def test_a_third_of_a_turn_of_hue_matches_torchvision(images):
    turned = turn_hue(images, torch.full((3,), 2 * math.pi / 3))
    torch.testing.assert_close(turned, vision.adjust_hue(images, 1 / 3), atol=1e-4, rtol=0)


def test_blur_matches_torchvision_image_by_image(images):
    draws = torch.tensor([[0.0], [0.6], [1.0]])
    for image, actual, sigma in zip(images, blur(images, draws), (0.025, 0.31, 0.5), strict=True):
        torch.testing.assert_close(actual, vision.gaussian_blur(image, [5, 5], [sigma, sigma]))


def test_each_operation_is_applied_with_its_probability():
    values = torch.zeros(4000, 1)
    augment_(values, range(4000), [(0.2, lambda x, _: x + 1), (0.5, lambda x, _: x + 2)])
    shares = values.long().flatten().bincount() / 4000
    assert shares.tolist() == pytest.approx([0.4, 0.1, 0.4, 0.1], abs=0.025)


def test_a_stage_applies_one_of_its_operations():
    values = torch.zeros(4000, 1)
    augment_(values, range(4000), [(0.6, lambda x, _: x + 1, lambda x, _: x + 2)])
    shares = values.long().flatten().bincount() / 4000
    assert shares.tolist() == pytest.approx([0.4, 0.3, 0.3], abs=0.025)


def test_cutout_blanks_a_square_of_half_the_side(images):
    expected = images.clone()
    blank = torch.tensor(Normalisation().mean).view(3, 1, 1)
    expected[0, :, 14:42, 14:42] = expected[1, :, :14, 42:] = expected[2, :, 28:, :28] = blank
    centres = torch.tensor([[0.5, 0.5], [0, 1], [0.75, 0.25]])
    torch.testing.assert_close(cut_out(images, centres), expected)


def test_rand_augment_has_the_operations_of_torchvision():
    torch.manual_seed(0)
    image = 0.1 + 0.8 * vision.resize(torch.rand(1, 3, 8, 8), [59, 59])
    ours = [operation(image, torch.full((1, 4), u)) for operation in RAND_AUGMENT for u in (0, 0.9)]
    theirs = torch.cat([RandAugment(num_ops=1)(image) for _ in range(300)]).unique(dim=0)
    differs = (torch.cat(ours)[:, None] - theirs).abs() > 1e-3
    # Two shears, each either way, differ: ours are about the centre, and torchvision's a corner.
    matched = differs.float().mean((2, 3, 4)) < 0.01
    assert (~matched.any(1)).nonzero().flatten().tolist() == [2, 3, 4, 5]
    assert (~matched.any(0)).sum() == 4


@pytest.mark.parametrize('suite', SUITES.values(), ids=SUITES)
def test_a_view_depends_on_its_seed_and_not_on_its_batch(images, suite):
    batch = images[:1].repeat(24, 1, 1, 1)
    augment_(batch, range(24), suite)
    assert 0 <= batch.min() <= batch.max() <= 1 + 1e-6
    assert len(batch.flatten(1).unique(dim=0)) > 18
    for seed, expected in enumerate(batch):
        alone = images[:1].clone()
        augment_(alone, [seed], suite)
        torch.testing.assert_close(alone[0], expected)


def test_preprocessor_normalises_rgb_and_augments_only_in_training(images):
    pixels = (255 * images).byte().unsqueeze(0)
    batch = dict(inputs=pixels, view_seeds=torch.tensor([[1, 2, 3]]))
    preprocessor = ViewPreprocessor('imagenet_dg_strong')
    expected = vision.normalize(pixels / 255, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    assert not torch.allclose(preprocessor(batch, training=True)['inputs'], expected)
    torch.testing.assert_close(preprocessor(batch, training=False)['inputs'], expected)
