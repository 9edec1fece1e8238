"""Compute a loss, or a batch norm, on the joint batch of all processes."""

from typing import Any

import torch
from mmengine.dist import get_rank, get_world_size
from torch import Tensor, distributed, nn


def gather_batch(tensor: Tensor) -> Tensor:
    """Join every process's ``tensor`` along its first axis. Gradients flow back to each."""
    return tensor if get_world_size() == 1 else _Gather.apply(tensor)


def join_batch_norms(module: nn.Module) -> None:
    """Make the batch norms below ``module`` normalise by the joint batch, as in one process."""
    if next(module.parameters()).is_cuda:
        # torch's own converter would drop the activation that some of timm's norms hold.
        from timm.layers import convert_sync_batchnorm

        convert_sync_batchnorm(module)
        return
    # SyncBatchNorm runs only on GPUs.
    for norm in module.modules():
        if isinstance(norm, nn.modules.batchnorm._BatchNorm):
            norm.register_forward_pre_hook(_join_input)
            norm.register_forward_hook(_keep_own_output)


def _join_input(norm: nn.Module, inputs: tuple[Tensor]) -> Tensor | None:
    return gather_batch(inputs[0]) if norm.training else None


def _keep_own_output(norm: nn.Module, _: object, output: Tensor) -> Tensor | None:
    return _own_rows(output) if norm.training else None


def _own_rows(joint: Tensor) -> Tensor:
    count = len(joint) // get_world_size()
    return joint.narrow(0, get_rank() * count, count)


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor) -> Tensor:
        shares = [tensor.new_empty(tensor.shape) for _ in range(get_world_size())]
        distributed.all_gather(shares, tensor.contiguous())
        return torch.cat(shares)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        total = gradient.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return _own_rows(total)
