"""Build timm's networks, and ask timm what their weights expect.

Importing timm takes a second, which a run from a checkpoint of a ``DiscoveryViT`` need not spend.
"""

import json
from pathlib import Path
from typing import Any

from focus_mm.errors import InputError

from ..records import Normalisation

_OPEN_CLIP = 'open_clip_config.json', 'open_clip_model.safetensors'
_TIMM = 'config.json', 'model.safetensors'


def create_timm_model(
    name: str, pretrained: bool | str | None, img_size: int, **model_args: Any
) -> Any:
    """Build a network without its classifier.

    Args:
        name: A timm name.
        pretrained: True downloads its weights. Text names a file, or a folder or hub repository
            in timm's or open_clip's format.
        img_size: The side of the images.
        **model_args: For ``timm.create_model``.
    """
    import timm

    if not timm.is_model(name):
        raise InputError(f'timm has no model {name!r}. Choose from timm.list_models().')
    defaults: Any = timm.get_pretrained_cfg(timm.models.get_arch_name(name))
    if defaults is None or defaults.fixed_input_size:
        model_args['img_size'] = img_size
    try:
        if isinstance(pretrained, str):
            file = str(_weights_file(pretrained))
            model_args['pretrained_cfg_overlay'] = dict(file=file, custom_load=file.endswith('npz'))
        return timm.create_model(name, bool(pretrained), num_classes=0, **model_args)
    # The hub client, safetensors and torch share no error class.
    except Exception as error:
        source = f' from {pretrained}' if isinstance(pretrained, str) else ''
        raise InputError(
            f'Cannot load {name!r}{source} ({type(error).__name__}). Check the name, or set '
            "model.backbone.pretrained to a model.safetensors from the model's page at "
            'huggingface.co/timm.'
        ) from error


def normalisation_of(name: str) -> Normalisation:
    """Return what the weights of this timm name expect. For anything else, it is ImageNet's."""
    import timm

    name = name.removeprefix('timm/')
    is_listed = name in timm.list_pretrained() or name in timm.list_models()
    if is_listed and (stated := timm.get_pretrained_cfg(name)):
        return Normalisation(list(stated.mean), list(stated.std))
    return Normalisation()


def describe_repository(source: str) -> dict[str, Any] | None:
    """Read the ``model_name``, ``mean`` and ``std`` that a folder or hub repository states."""
    for config, _ in (_OPEN_CLIP, _TIMM):
        try:
            stated = json.loads(_file_of(source, config).read_bytes())
            images = stated.get('preprocess_cfg') or stated['pretrained_cfg']
            name = (
                stated.get('architecture') or stated['model_cfg']['vision_cfg']['timm_model_name']
            )
            return dict(model_name=name, mean=images['mean'], std=images['std'])
        # The hub client has no one error class, and a file may be of another library's.
        except Exception:
            continue
    return None


def _weights_file(source: str) -> Path:
    if Path(source).is_file():
        return Path(source)
    try:
        return _file_of(source, _OPEN_CLIP[1])
    except Exception:
        return _file_of(source, _TIMM[1])


def _file_of(source: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    # A mistyped path is not sent to the hub.
    if Path(source).exists() or Path(source).suffix in ('.safetensors', '.pth', '.pt', '.bin'):
        Path(source, name).stat()
        return Path(source, name)
    return Path(hf_hub_download(source, name))
