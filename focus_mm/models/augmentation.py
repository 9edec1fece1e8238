"""Appearance augmentation of a whole batch, on its own device, with parameters drawn per image.

Each operation takes (M, 3, H, W) images in [0, 1] and (M, 4) uniform draws.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv2d, pad
from torchvision.transforms.v2 import functional as vision

Operation = Callable[[Tensor, Tensor], Tensor]
Suite = Sequence[tuple[float, Operation]]


def jitter_colour(images: Tensor, draws: Tensor) -> Tensor:
    """Scale brightness, contrast and saturation by 0.6 to 1.4; turn the hue by up to 36 degrees."""
    brightness, contrast, saturation = (0.6 + 0.8 * draws[:, :3]).T[..., None, None, None]
    images = (images * brightness).clamp_(0, 1)
    mean_grey = vision.rgb_to_grayscale(images).mean((2, 3), keepdim=True)
    images = mean_grey.lerp(images, contrast).clamp_(0, 1)
    images = vision.rgb_to_grayscale(images).lerp(images, saturation).clamp_(0, 1)
    return turn_hue(images, (draws[:, 3] - 0.5) * 0.4 * math.pi)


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


# Section 17.1 of the paper names these operations and gives no numbers.
SUITES: dict[str, Suite] = {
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
    """Apply each operation of ``suite`` with its probability, in place.

    An image's result depends on its seed alone. The draws are made on the host, so they are the
    same on every device and choosing the images does not wait for the GPU.
    """
    draws = torch.from_numpy(
        np.stack([np.random.default_rng(seed).random((len(suite), 5)) for seed in seeds])
    ).float()
    for (probability, operation), own in zip(suite, draws.unbind(1), strict=True):
        chosen = (own[:, 0] < probability).nonzero()[:, 0]
        if len(chosen):
            parameters = own[chosen, 1:].to(images.device, non_blocking=True)
            rows = chosen.to(images.device, non_blocking=True)
            images[rows] = operation(images[rows], parameters)
