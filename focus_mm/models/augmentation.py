"""Appearance augmentation of a whole batch, on its own device, with parameters drawn per image.

Each operation takes (M, 3, H, W) images in [0, 1] and (M, 4) uniform draws.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import affine_grid, conv2d, grid_sample, pad
from torchvision.transforms.v2 import functional as vision

from focus_mm.utils.devices import send

from .records import Normalisation

Operation = Callable[[Tensor, Tensor], Tensor]
Stage = tuple[float, *tuple[Operation, ...]]
"""A probability, and the operations of which one is then chosen."""
Suite = Sequence[Stage]


def scale_brightness(images: Tensor, factors: Tensor) -> Tensor:
    return (images * factors).clamp_(0, 1)


def scale_contrast(images: Tensor, factors: Tensor) -> Tensor:
    mean_grey = vision.rgb_to_grayscale(images).mean((2, 3), keepdim=True)
    return mean_grey.lerp(images, factors).clamp_(0, 1)


def scale_saturation(images: Tensor, factors: Tensor) -> Tensor:
    return vision.rgb_to_grayscale(images).lerp(images, factors).clamp_(0, 1)


def scale_sharpness(images: Tensor, factors: Tensor) -> Tensor:
    return vision.adjust_sharpness(images, 0.0).lerp(images, factors).clamp_(0, 1)


def jitter_colour(images: Tensor, draws: Tensor) -> Tensor:
    """Scale brightness, contrast and saturation by 0.6 to 1.4; turn the hue by up to 36 degrees."""
    brightness, contrast, saturation = (0.6 + 0.8 * draws[:, :3]).T[..., None, None, None]
    images = scale_contrast(scale_brightness(images, brightness), contrast)
    return turn_hue(scale_saturation(images, saturation), (draws[:, 3] - 0.5) * 0.4 * math.pi)


def turn_hue(images: Tensor, angles: Tensor) -> Tensor:
    """Rotate colours about the grey axis: one matrix an image, in place of a trip through HSV."""
    cos, sin = angles.cos()[:, None, None], angles.sin()[:, None, None]
    identity = torch.eye(3, device=images.device)
    cross = (identity.roll(1, 0) - identity.roll(-1, 0)) / math.sqrt(3)
    rotation = cos * identity + sin * cross + (1 - cos) / 3
    return (rotation @ images.flatten(2)).view_as(images).clamp_(0, 1)


def blur(images: Tensor, draws: Tensor) -> Tensor:
    """Blur by a Gaussian of 0.1 to 2 pixels at 224 pixels, and in proportion at other sizes."""
    widest = 2.0 * images.shape[-1] / 224
    radius = math.ceil(3 * widest)
    sigma = widest * (0.05 + 0.95 * draws[:, :1])
    offsets = torch.arange(-radius, radius + 1, device=images.device)
    kernels = (-0.5 * (offsets / sigma).square()).softmax(-1).repeat_interleave(3, dim=0)
    planes = pad(images, [radius] * 4, mode='reflect').flatten(0, 1).unsqueeze(0)
    planes = conv2d(planes, kernels[:, None, None, :], groups=len(kernels))
    return conv2d(planes, kernels[:, None, :, None], groups=len(kernels)).reshape(images.shape)


def cut_out(images: Tensor, draws: Tensor) -> Tensor:
    """Blank a square of half the side, centred anywhere, with ImageNet's mean colour."""
    side = images.shape[-1]
    positions = (torch.arange(side, device=images.device) + 0.5) / side
    rows, columns = (positions - draws[:, :2].T[..., None]).abs() < 0.25
    for channel, mean in zip(images.unbind(1), Normalisation().mean, strict=True):
        channel.masked_fill_(rows[:, :, None] & columns[:, None, :], mean)
    return images


def _warp(entries: dict[tuple[int, int], float], diagonal: float = 1.0) -> Operation:
    """Return an affine map whose other ``entries`` change sign together. An image is 2 wide."""

    def operation(images: Tensor, draws: Tensor) -> Tensor:
        matrices = diagonal * torch.eye(2, 3, device=images.device).repeat(len(images), 1, 1)
        for (row, column), size in entries.items():
            matrices[:, row, column] = size * _signs(draws)
        grid = affine_grid(matrices, list(images.shape), align_corners=False)
        return grid_sample(images, grid, mode='nearest', align_corners=False)

    return operation


def _either_way(scale: Operation, change: float) -> Operation:
    return lambda images, draws: scale(images, 1 + change * _signs(draws).view(-1, 1, 1, 1))


def _signs(draws: Tensor) -> Tensor:
    return 2.0 * (draws[:, 0] < 0.5) - 1


_TURN = math.radians(9)
# The operations of Cubuk et al. (2020), at torchvision's default magnitude: 9 of 30.
RAND_AUGMENT: tuple[Operation, ...] = (
    lambda images, _: images,
    *(_warp({entry: 0.09}) for entry in [(0, 1), (1, 0)]),
    *(_warp({entry: 0.272}) for entry in [(0, 2), (1, 2)]),
    _warp({(0, 1): math.sin(_TURN), (1, 0): -math.sin(_TURN)}, diagonal=math.cos(_TURN)),
    *(
        _either_way(scale, 0.27)
        for scale in (scale_brightness, scale_saturation, scale_contrast, scale_sharpness)
    ),
    lambda images, _: vision.posterize(images, 7),
    lambda images, _: vision.solarize(images, 0.7),
    lambda images, _: vision.autocontrast(images),
    lambda images, _: vision.equalize(images),
)
_RANDOM_STAGE: Stage = (1.0, *RAND_AUGMENT)

# The suite called "imagenet" is a crop and a flip, and so has no entry.
SUITES: dict[str, Suite] = {
    'cutout': ((1.0, cut_out),),
    'rand_augment': (_RANDOM_STAGE, _RANDOM_STAGE),
    # Section 17.1 of the paper names these operations and gives no numbers.
    'imagenet_dg_strong': (
        (0.8, jitter_colour),
        (0.2, lambda images, _: vision.rgb_to_grayscale(images, 3)),
        (0.5, blur),
        (0.2, lambda images, _: vision.adjust_sharpness(images, 2.0)),
        (0.2, lambda images, _: vision.autocontrast(images)),
        (0.1, lambda images, _: vision.solarize(images, 0.5)),
    ),
}


def augment_(images: Tensor, seeds: Sequence[int], suite: Suite) -> None:
    """Apply each stage of ``suite`` with its probability, in place.

    An image's result depends on its seed alone. The draws are made on the host, so they are the
    same on every device and choosing the images does not wait for the GPU.
    """
    draws = torch.from_numpy(
        np.stack([np.random.default_rng(seed).random((len(suite), 5)) for seed in seeds])
    ).float()
    for (probability, *operations), own in zip(suite, draws.unbind(1), strict=True):
        choices = (own[:, 0] / probability * len(operations)).long()
        for index, operation in enumerate(operations):
            chosen = (choices == index).nonzero()[:, 0]
            if len(chosen):
                parameters = send(own[chosen, 1:], images.device)
                rows = send(chosen, images.device)
                images[rows] = operation(images[rows], parameters)
