"""Compute a loss on the joint batch of all processes."""

import torch
from mmengine.dist import get_world_size
from torch import Tensor
from torch.distributed.nn.functional import all_gather


def gather_batch(tensor: Tensor) -> Tensor:
    """Join every process's ``tensor`` along its first axis. Gradients flow back to each."""
    return torch.cat(all_gather(tensor.contiguous())) if get_world_size() > 1 else tensor
