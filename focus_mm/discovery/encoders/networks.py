"""Build the torch networks that cards describe."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag
from torch.overrides import TorchFunctionMode

from focus_mm.errors import InputError

from .cards import CONFIG_FILES, Card
from .downloads import fetch


class ImageNetwork(nn.Module):
    """Maps (B, H, W, 3) uint8 views to (B, D) vectors."""

    mean: Tensor
    std: Tensor

    def __init__(self, network: Any, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.network = network
        self.register_buffer('mean', 255 * torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer('std', 255 * torch.tensor(std).view(-1, 1, 1))

    def forward(self, views: Tensor) -> Tensor:
        return self.network((views.permute(0, 3, 1, 2).float() - self.mean) / self.std)


class TextNetwork(nn.Module):
    """Maps (B, L) token ids to (B, D) vectors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        model.visual = None
        self.model = model

    def forward(self, tokens: Tensor) -> Tensor:
        return self.model.encode_text(tokens)


def build_network(card: Card) -> ImageNetwork:
    """Build the image side of a model: at its stated size, until the card has one."""
    network = _open_clip_model(card).visual if card.library == 'open_clip' else _timm_model(card)
    return ImageNetwork(network, card.mean, card.std).eval().requires_grad_(False)


def build_text_network(card: Card) -> TextNetwork:
    return TextNetwork(_open_clip_model(card)).eval().requires_grad_(False)


def build_tokenizer(card: Card) -> Callable[[Sequence[str]], np.ndarray]:
    import open_clip

    folder = Path(card.file).parent
    settings = json.loads((folder / CONFIG_FILES['open_clip']).read_bytes())
    is_own = 'hf_tokenizer_name' in settings['model_cfg']['text_cfg']
    if is_own and card.source.startswith('hf-hub:'):
        repository = card.source.removeprefix('hf-hub:')
        fetch(repository, ['tokenizer.json'])
        fetch(repository, ['tokenizer_config.json'])
    elif is_own and not (folder / 'tokenizer_config.json').exists():
        raise InputError(
            f'{folder} lacks tokenizer.json and tokenizer_config.json. Copy them from the '
            "model's page."
        )
    with _quiet():
        tokenizer = open_clip.get_tokenizer(f'local-dir:{folder}')
    return lambda texts: tokenizer(list(texts)).numpy()


def sum_tokens(network: nn.Module, tokens: np.ndarray) -> np.ndarray:
    """Add up what a text network's table holds for each row of ``tokens``, but for its padding."""
    tables = (each.weight for each in network.modules() if isinstance(each, nn.Embedding))
    table, ids = max(tables, key=len).cpu(), torch.from_numpy(tokens)
    is_text = (ids != ids[:, -1:]).to(table)
    return embedding_bag(ids, table, mode='sum', per_sample_weights=is_text).numpy()


def _timm_model(card: Card) -> Any:
    # The folder of the weights holds the config too, so nothing is asked of the network.
    source = f'local-dir:{Path(card.file).parent}' if ':' in card.source else card.source
    weights = dict(file=card.file, source='', custom_load=False)
    settings: dict[str, Any] = dict(num_classes=0, pretrained_cfg_overlay=weights)
    with torch.device('meta'):
        stated: Any = timm.create_model(source).pretrained_cfg
    if card.size and stated.get('fixed_input_size'):
        settings['img_size'] = card.size[1], card.size[0]
    return timm.create_model(source, pretrained=True, **settings)


def _open_clip_model(card: Card) -> Any:
    import open_clip

    source = f'local-dir:{Path(card.file).parent}'
    size = (card.size[1], card.size[0]) if card.size else None
    with _quiet(), _WithoutRandomWeights():
        model = open_clip.create_model(source, load_weights=False, force_image_size=size)
    # Most files fit as they are, and can be used in place. A copy takes seconds.
    with suppress(RuntimeError):
        model.load_state_dict(open_clip.factory.load_state_dict(card.file), assign=True)
        return model.float()
    open_clip.load_checkpoint(model, card.file)
    return model.float()


class _WithoutRandomWeights(TorchFunctionMode):
    """Skip drawing the weights that are about to be replaced, which takes longer than loading."""

    def __torch_function__(
        self, function: Any, _: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        if getattr(function, '__name__', '').endswith(('normal_', 'uniform_', 'erfinv_')):
            return arguments[0] if arguments else keywords['tensor']
        return function(*arguments, **(keywords or {}))


@contextmanager
def _quiet() -> Iterator[None]:
    """open_clip warns of random weights, which are loaded a moment later."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(before)
