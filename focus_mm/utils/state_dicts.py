"""Say how a set of weights differs from what a model needs."""

from collections.abc import Mapping

from torch import Tensor, nn

from focus_mm.errors import name_some


def describe_mismatch(model: nn.Module, weights: Mapping[str, Tensor]) -> str:
    """Name the missing, unexpected and misshapen keys. An empty string means that they fit."""
    needed = model.state_dict()
    faults = {
        'missing': [key for key in needed if key not in weights],
        'unexpected': [key for key in weights if key not in needed],
        'wrong shape': [
            key for key in needed if key in weights and needed[key].shape != weights[key].shape
        ],
    }
    return '; '.join(f'{fault}: {name_some(keys, 2)}' for fault, keys in faults.items() if keys)
