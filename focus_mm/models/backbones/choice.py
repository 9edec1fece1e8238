"""Choose the backbone for a name or a file of weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from focus_mm.errors import InputError

from .timm_models import describe_repository
from .timm_weights import ARCHITECTURES, architecture_of, read_vit

# Settings that say how a backbone is used, and not which one it is.
_OF_ANY_BACKBONE = 'img_size', 'trained_blocks'
_ARCHITECTURE = 'arch', 'patch_size', 'layer_scale_init_value'


def backbone_config(source: str) -> dict[str, Any]:
    """Return the config of a backbone with these weights.

    DINO, DINOv2 and a bare file get a ``DiscoveryViT``, and all else a ``TimmViT``.

    Args:
        source: A timm name, a weights file, or a folder or hub repository in timm's or
            open_clip's format.
    """
    name, path = source.removeprefix('timm/'), Path(source)
    if name in ARCHITECTURES:
        return dict(type='focus_mm.DiscoveryViT', pretrained=source, **ARCHITECTURES[name])
    if path.exists():
        try:
            architecture = architecture_of(read_vit(source), source)
            return dict(type='focus_mm.DiscoveryViT', pretrained=source, **architecture)
        except InputError:
            if not (stated := describe_repository(source)):
                raise
        return dict(type='focus_mm.TimmViT', pretrained=source, **stated)
    import timm

    if timm.is_model(name):
        return dict(type='focus_mm.TimmViT', model_name=name, pretrained=True)
    if source.count('/') == 1 and (stated := describe_repository(source)):
        return dict(type='focus_mm.TimmViT', pretrained=source, **stated)
    raise InputError(
        f'Backbone {source!r} is neither a file, nor a timm name such as '
        f'{next(iter(ARCHITECTURES))}, nor a timm ViT at huggingface.co that can be reached.'
    )


def swap_backbone(stated: Mapping[str, Any], source: str) -> dict[str, Any]:
    """Return the config ``stated`` with other weights, keeping the settings that still apply."""
    chosen = backbone_config(source)
    same_network = chosen['type'] == stated['type'] and 'arch' in chosen
    return {
        key: value
        for key, value in stated.items()
        if key in _OF_ANY_BACKBONE or (same_network and key not in _ARCHITECTURE)
    } | chosen
