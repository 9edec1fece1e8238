"""Read timm's DINO and DINOv2 weights under the names that mmpretrain's ViT gives them."""

import math
from pathlib import Path
from typing import Any

from torch import Tensor

from focus_mm.errors import InputError

_DINOV2 = dict(patch_size=14, layer_scale_init_value=1e-5)
# mmpretrain's arch 'small' is another network: ViT-S is 'deit-small'.
ARCHITECTURES: dict[str, dict[str, Any]] = {
    'vit_small_patch16_224.dino': dict(arch='deit-small', patch_size=16),
    'vit_base_patch16_224.dino': dict(arch='base', patch_size=16),
    'vit_small_patch14_dinov2.lvd142m': dict(arch='deit-small', **_DINOV2),
    'vit_base_patch14_dinov2.lvd142m': dict(arch='base', **_DINOV2),
    'vit_large_patch14_dinov2.lvd142m': dict(arch='large', **_DINOV2),
}
_BEYOND_A_PLAIN_VIT = {
    'reg_token': 'register tokens',
    'dist_token': 'a distillation token',
    'attn_pool.': 'an attention pool',
    'fc_norm.': 'an average pool',
    'norm_pre.': 'a norm before its blocks',
    'q_norm.': 'normalised queries',
}
_USE_TIMM = (
    'Give its timm name as --backbone, or use the backbone focus_mm.TimmViT with that model_name.'
)
# Applied in this order.
_RENAMES = {
    'blocks.': 'layers.',
    'patch_embed.proj.': 'patch_embed.projection.',
    'ls1.gamma': 'attn.gamma1.weight',
    'ls2.gamma': 'ffn.gamma2.weight',
    'mlp.fc1.': 'ffn.layers.0.0.',
    'mlp.fc2.': 'ffn.layers.1.',
    'norm1.': 'ln1.',
    'norm2.': 'ln2.',
    'norm.': 'ln1.',
}


def read_timm_weights(source: str, grid: tuple[int, int]) -> dict[str, Tensor]:
    """Load a ViT's weights by timm name, or from a file or folder.

    Args:
        source: A timm model name, a weights file, or a folder with ``model.safetensors``.
        grid: Patches down and across, to which the position embedding is resized.
    """
    from timm.layers import resample_abs_pos_embed

    weights = read_vit(source)
    side = math.isqrt(weights['pos_embed'].shape[1] - 1)
    weights['pos_embed'] = resample_abs_pos_embed(weights['pos_embed'], list(grid), [side, side])
    return {
        _rename(key): value
        for key, value in weights.items()
        if not key.startswith(('head.', 'mask_token'))
    }


def architecture_of(weights: dict[str, Tensor], source: str) -> dict[str, Any]:
    """Return the arguments of the ``DiscoveryViT`` that these weights fit."""
    width, _, patch_size, _ = weights['patch_embed.proj.weight'].shape
    # Weights do not record the number of heads. Up to ViT-L, each head is 64 wide.
    if width % 64 or width > 1024:
        raise InputError(f'{source} is {width} wide. {_USE_TIMM}')
    arch = dict(
        embed_dims=width,
        num_heads=width // 64,
        num_layers=sum(key.endswith('attn.qkv.weight') for key in weights),
        feedforward_channels=len(weights['blocks.0.mlp.fc1.weight']),
    )
    layer_scale = _DINOV2 if 'blocks.0.ls1.gamma' in weights else {}
    return layer_scale | dict(arch=arch, patch_size=patch_size)


def _rename(key: str) -> str:
    for theirs, ours in _RENAMES.items():
        key = key.replace(theirs, ours)
    return key


def read_vit(source: str) -> dict[str, Tensor]:
    """Load weights under timm's names, and refuse those of anything but a plain ViT."""
    # Importing timm takes a second, which a run from a checkpoint need not spend.
    import timm.models

    path = Path(source)
    file = path / 'model.safetensors' if path.is_dir() else path
    name = source.removeprefix('timm/')
    if not (path.exists() or timm.is_model(name)):
        raise InputError(
            f'The weights {source!r} are neither a file nor a timm name. A repository in '
            "open_clip's format needs focus_mm.TimmViT, which --backbone chooses for it."
        )
    try:
        if path.exists():
            weights = timm.models.load_state_dict(str(file))
        else:
            weights = timm.models.load_state_dict_from_hf(f'timm/{name}')
    # The hub client, safetensors and torch share no error class.
    except Exception as error:
        raise InputError(
            f'Cannot load the weights {source!r} ({type(error).__name__}). Give a timm name, or '
            "the path of a model.safetensors from the model's page at huggingface.co/timm, as "
            'model.backbone.pretrained or --backbone.'
        ) from error
    if any(key.startswith('visual.trunk.') for key in weights):
        raise InputError(f"{source} is in open_clip's format. {_USE_TIMM}")
    if not {'pos_embed', 'patch_embed.proj.weight', 'blocks.0.mlp.fc1.weight'} <= weights.keys():
        raise InputError(
            f"{source} does not hold a ViT in timm's format. For a checkpoint of focus-mm, use "
            '--checkpoint, or pretrained= in Python.'
        )
    for key, feature in _BEYOND_A_PLAIN_VIT.items():
        if any(key in name for name in weights):
            raise InputError(f'{source} has {feature}, which DiscoveryViT lacks. {_USE_TIMM}')
    side = math.sqrt(weights['pos_embed'].shape[1] - 1)
    if 'cls_token' not in weights or not side.is_integer():
        raise InputError(f'{source} has no class token with a position of its own. {_USE_TIMM}')
    return weights
