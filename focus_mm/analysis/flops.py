"""Count the floating-point operations of training, with torch's counter."""

import copy
from typing import Any, NamedTuple, cast

import torch
from mmpretrain.structures import DataSample
from torch.utils.flop_counter import FlopCounterMode, sdpa_backward_flop_count, sdpa_flop_count

from focus_mm.models import CategoryDiscoverer


class StepFlops(NamedTuple):
    """A multiplication and an addition count as two."""

    frozen_per_view: int
    """The frozen blocks, forward."""
    trained_per_step: int
    """The trained blocks, the neck and the losses, forward and backward."""


def flop_counter() -> FlopCounterMode:
    """Return torch's counter, told to count the CPU's fused attention as it does the GPU's."""

    def forward(*shapes: Any, **_: Any) -> int:
        return sdpa_flop_count(*shapes[:3])

    def backward(*shapes: Any, **_: Any) -> int:
        return sdpa_backward_flop_count(*shapes[:4])

    formulas = {
        torch.ops.aten._scaled_dot_product_flash_attention_for_cpu: forward,
        torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward: backward,
    }
    return FlopCounterMode(display=False, custom_mapping=formulas)


def count_step(
    model: CategoryDiscoverer, batch_size: int, num_views: int, num_classes: int
) -> StepFlops:
    """Count one training step on random input. It runs on a copy, so ``model`` is unchanged."""
    model = copy.deepcopy(model).train()
    for module in model.modules():
        if hasattr(module, 'anneal'):
            cast(Any, module).anneal(0.0)
    image = torch.randn(1, 1, 3, *model.backbone.img_size, device=model.data_preprocessor.device)
    samples = [DataSample().set_gt_label(index % num_classes) for index in range(batch_size)]
    with flop_counter() as frozen:
        tokens = model.prefix(image)
    images = image.expand(batch_size, num_views, -1, -1, -1)
    tokens = torch.randn_like(tokens.expand(batch_size, num_views, -1, -1))
    with flop_counter() as trained:
        loss, _ = model.parse_losses(model(images, samples, 'loss', tokens))
        loss.backward()
    return StepFlops(frozen.get_total_flops(), trained.get_total_flops())
