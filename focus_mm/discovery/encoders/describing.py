"""Ask timm and open_clip what a name stands for."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import timm
import torch

from focus_mm.errors import InputError

from .cards import CONFIG_FILES, Card
from .downloads import fetch
from .networks import build_network

WEIGHTS_FILES = dict(
    open_clip=['open_clip_model.safetensors', 'open_clip_pytorch_model.bin'],
    timm=['model.safetensors', 'pytorch_model.bin'],
)
# DINOv2 states 518 pixels, for segmentation. At 224 it sorts as well, in a sixth of the time.
LARGEST_STATED_SIDE, USUAL_SIDE = 512, 224


def describe(name: str, source: str, side: int | None) -> Card | None:
    """Make the card of a model, or give None if neither library could have one of this name."""
    if (located := _locate(source)) is None:
        return None
    library, library_name, file = located
    card = Card(name, library, library_name, str(file), '', [], [], [], '', 0)
    try:
        stated = _preprocessing(card)
        height, width = stated['size']
        if side or max(height, width) > LARGEST_STATED_SIDE:
            height = width = side or USUAL_SIDE
        card = replace(
            card,
            size=[width, height],
            mean=list(stated['mean']),
            std=list(stated['std']),
            interpolation=stated['interpolation'],
        )
        with torch.no_grad():
            vector = build_network(card)(torch.zeros(1, height, width, 3, dtype=torch.uint8))
    # The libraries, safetensors and torch share no error class.
    except Exception as error:
        cause = f'{type(error).__name__}: {str(error).splitlines()[0][:200] if str(error) else ""}'
        raise InputError(f'{library} cannot load {name} ({cause}).') from error
    with file.open('rb') as weights:
        digest = hashlib.file_digest(weights, 'sha256')
    digest.update(ascii((card.size, card.mean, card.std, card.interpolation)).encode())
    return replace(card, digest=digest.hexdigest()[:24], width=vector.shape[1])


def _locate(source: str) -> tuple[str, str, Path] | None:
    """Return the library, its name for the model, and the weights file."""
    if (path := Path(source)).exists():
        folder = path if path.is_dir() else path.parent
        library = next(each for each, file in CONFIG_FILES.items() if (folder / file).exists())
        files = [folder / file for file in WEIGHTS_FILES[library]] if path.is_dir() else [path]
        if not (file := next(filter(Path.exists, files), None)):
            raise InputError(f"{folder} holds no {files[0].name}. Copy it from the model's page.")
        return library, f'local-dir:{folder}', file
    repository = source.removeprefix('hf-hub:').removeprefix('hf_hub:')
    if timm.is_model(name := repository.removeprefix('timm/')):
        tagged = name in timm.list_pretrained() or name in timm.list_models(pretrained=False)
        stated: Any = timm.get_pretrained_cfg(name) if tagged else None
        if not (stated and stated.hf_hub_id):
            choices = timm.list_pretrained(f'{timm.models.get_arch_name(name)}.*') or ['none']
            raise InputError(
                f'timm has no weights called {name}. It has: {", ".join(choices[:6])}.'
            )
        file_names = [stated.hf_hub_filename] if stated.hf_hub_filename else WEIGHTS_FILES['timm']
        return 'timm', name, fetch(stated.hf_hub_id, file_names)
    # A mistyped path is not sent to the hub.
    looks_local = path.suffix in ('.safetensors', '.pth', '.pt', '.bin', '.py')
    if repository.count('/') != 1 or looks_local or Path(repository).parent.exists():
        return None
    config = fetch(repository, list(CONFIG_FILES.values()))
    library = next(each for each, file in CONFIG_FILES.items() if file == config.name)
    return library, f'hf-hub:{repository}', fetch(repository, WEIGHTS_FILES[library])


def _preprocessing(card: Card) -> dict[str, Any]:
    if card.library == 'timm':
        stated = timm.data.resolve_model_data_config(build_network(card).network)
        return stated | dict(size=stated['input_size'][1:])
    stated = build_network(card).network.preprocess_cfg
    return stated | dict(size=timm.layers.to_2tuple(stated['size']))
