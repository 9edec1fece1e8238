"""The rivals of UFA in Table 9. Each adds one loss on the head's classifier.

They use the first view of each image. Their scalars are drawn on the host, from the step's seed.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from mmpretrain.structures import DataSample
from torch import Tensor, nn
from torch.distributions import Beta
from torch.nn.functional import cross_entropy, kl_div, normalize

from focus_mm.errors import InputError, check_choice
from focus_mm.models.labels import labels_on
from focus_mm.models.records import Features
from focus_mm.registry import MODELS

Classifier = Callable[[Tensor], Tensor]
SPACES = 'pixels', 'tokens', 'z'


class Regulariser(nn.Module):
    """A loss on points of one space: ``pixels``, the ``tokens`` that enter the tail, or ``z``."""

    def __init__(self, space: str, weight: float) -> None:
        super().__init__()
        self.space = check_choice('space', space, SPACES)
        self.weight = weight

    def choose_space(self) -> str:
        return self.space

    def loss(self, points: Tensor, classify: Classifier, samples: list[DataSample]) -> Tensor:
        """Return the loss for (B, ...) points, which ``classify`` turns into (B, K) logits."""
        raise NotImplementedError

    def forward(
        self,
        model: Any,
        inputs: Tensor | None,
        tokens: Tensor,
        features: Features,
        data_samples: list[DataSample],
    ) -> dict[str, Tensor]:
        name, space = type(self).__name__, self.choose_space()
        if not hasattr(model.head, 'classify'):
            raise InputError(f'{name} needs a classifier on z. Use focus_mm.UFAHead.')
        views = dict(pixels=inputs, tokens=tokens, z=features.z)[space]
        if views is None:
            raise InputError(
                f'{name} works on pixels, and a bank holds only tokens. '
                'Set train_dataloader.sampler.bank_size=None.'
            )
        loss = self.loss(views[:, 0].float(), partial(_logits, model, space), data_samples)
        return {'loss_regulariser': self.weight * loss}


@MODELS.register_module()
class MixUp(Regulariser):
    """Cross-entropy on mixtures of two images, and of their labels (Zhang et al., 2018).

    Args:
        space: Where to mix. Table 9 says features; the original mixes ``pixels``.
        alpha: An image's share is drawn from Beta(alpha, alpha).
        weight: Of the loss.
    """

    def __init__(self, space: str = 'z', alpha: float = 1.0, weight: float = 1.0) -> None:
        super().__init__(space, weight)
        if alpha <= 0:
            raise InputError(f'alpha is {alpha}. It must be above 0.')
        self.shares = Beta(float(alpha), float(alpha))

    def mix(self, points: Tensor, partners: Tensor, share: float) -> tuple[Tensor, float]:
        """Return the mixture, and the share that ``points`` really have in it."""
        return partners.lerp(points, share), share

    def loss(self, points: Tensor, classify: Classifier, samples: list[DataSample]) -> Tensor:
        # The batch is shuffled, so an image's neighbour is a random partner.
        mixed, share = self.mix(points, points.roll(1, 0), self.shares.sample().item())
        logits, labels = classify(mixed), labels_on(points.device, samples)
        return cross_entropy(logits, labels.roll(1)).lerp(cross_entropy(logits, labels), share)


@MODELS.register_module()
class ManifoldMixUp(MixUp):
    """MixUp at a layer drawn each step (Verma et al., 2019): the tail's input, or ``z``."""

    def __init__(self, alpha: float = 2.0, weight: float = 1.0) -> None:
        super().__init__('tokens', alpha, weight)

    def choose_space(self) -> str:
        return 'tokens' if torch.rand(()) < 0.5 else 'z'


@MODELS.register_module()
class CutMix(MixUp):
    """Paste a box of one image into another, and mix the labels by area (Yun et al., 2019)."""

    def __init__(self, alpha: float = 1.0, weight: float = 1.0) -> None:
        super().__init__('pixels', alpha, weight)

    def mix(self, points: Tensor, partners: Tensor, share: float) -> tuple[Tensor, float]:
        reach, centre = math.sqrt(1 - share) / 2, torch.rand(2).tolist()
        rows, columns = (
            slice(round(side * max(0, middle - reach)), round(side * (middle + reach)))
            for side, middle in zip(points.shape[-2:], centre, strict=True)
        )
        mixed, box = points.clone(), partners[..., rows, columns]
        mixed[..., rows, columns] = box
        return mixed, 1 - box.numel() / points.numel()


@MODELS.register_module()
class VAT(Regulariser):
    """Keep the prediction steady in the direction that changes it most (Miyato et al., 2018).

    Args:
        space: Where to perturb. Table 9 says features; the original perturbs ``pixels``.
        radius: The length of the perturbation, as a share of the point's own. The one power
            iteration probes at this length too, since bfloat16 would round a tiny step away.
        weight: Of the loss.
    """

    def __init__(self, space: str = 'tokens', radius: float = 0.05, weight: float = 1.0) -> None:
        super().__init__(space, weight)
        self.radius = radius

    def loss(self, points: Tensor, classify: Classifier, samples: list[DataSample]) -> Tensor:
        devices = [] if points.is_cpu else [points.device]

        def predict(offset: Tensor | float) -> Tensor:
            # Every pass gets the same routing noise, so that only the offset tells them apart.
            with torch.random.fork_rng(
                devices, device_type=points.device.type if devices else 'cuda'
            ):
                return classify(points + offset).log_softmax(-1)

        def step_along(direction: Tensor) -> Tensor:
            lengths = self.radius * points.detach().flatten(1).norm(dim=1, keepdim=True)
            return (lengths * normalize(direction.flatten(1), eps=1e-30)).view_as(points)

        probe = step_along(torch.randn_like(points)).requires_grad_()
        with torch.no_grad():
            clean = predict(0.0)
        divergence = partial(kl_div, target=clean, reduction='batchmean', log_target=True)
        (steepest,) = torch.autograd.grad(divergence(predict(probe)), probe)
        return divergence(predict(step_along(steepest)))


@MODELS.register_module()
class OutlierExposure(Regulariser):
    """Make the prediction uniform on images of other things (Hendrycks et al., 2019).

    The images come from ``focus_mm.ViewsWithOutliers`` in the training pipeline.
    """

    def __init__(self, weight: float = 0.5) -> None:
        super().__init__('pixels', weight)

    def loss(self, points: Tensor, classify: Classifier, samples: list[DataSample]) -> Tensor:
        if 'outliers' not in samples[0]:
            raise InputError(
                'OutlierExposure has no images. Make the training pipeline '
                "[dict(type='focus_mm.ViewsWithOutliers', folder=...)]."
            )
        outliers = torch.stack([sample.outliers[0] for sample in samples])
        return -classify(outliers).log_softmax(-1).mean()


def _logits(model: Any, space: str, points: Tensor) -> Tensor:
    """Run the rest of the model on points of ``space``."""
    if space == 'pixels':
        with model.autocast():
            points = model.backbone.run_prefix(points)
    return model.head.classify(points if space == 'z' else model.features(points).z)
