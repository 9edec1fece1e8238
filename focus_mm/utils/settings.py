"""Walk a nest of settings, and ask a class which ones it takes."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any


def flatten(settings: Any, key: str = '', into_lists: bool = False) -> Iterator[tuple[str, Any]]:
    """Yield each value under its dotted key. An empty dict is a value too."""
    is_list = isinstance(settings, list | tuple)
    if (isinstance(settings, Mapping) or (is_list and into_lists)) and settings:
        for name, item in enumerate(settings) if is_list else settings.items():
            yield from flatten(item, f'{key}.{name}', into_lists)
    else:
        yield key, settings


def typed_settings(settings: Any) -> Iterator[Mapping[str, Any]]:
    """Yield every dict with a ``type``."""
    if isinstance(settings, Mapping):
        if 'type' in settings:
            yield settings
        settings = list(settings.values())
    if isinstance(settings, list | tuple):
        for item in settings:
            yield from typed_settings(item)


def arguments_of(kind: type) -> list[str]:
    """Name a class's arguments, with those that its ``**kwargs`` hand on to its parents.

    The list ends in ``**`` if they go on to a class that does not name its own.
    """
    names: dict[str, None] = {}
    for owner in kind.__mro__[:-1]:
        if '__init__' not in vars(owner):
            continue
        _, *parameters = inspect.signature(vars(owner)['__init__']).parameters.values()
        named = [each for each in parameters if each.kind != each.VAR_KEYWORD]
        names |= dict.fromkeys(each.name for each in named if each.kind != each.VAR_POSITIONAL)
        if len(named) == len(parameters):
            return list(names)
    return [*names, '**']
