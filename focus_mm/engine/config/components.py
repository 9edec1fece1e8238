"""Check the names in a config before anything is built, so that a typo gets one line."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

from mmengine.runner import EpochBasedTrainLoop

from focus_mm.registry import REGISTRIES
from focus_mm.utils.errors import InputError, check_choice


def typed_settings(settings: Any) -> Iterator[Mapping[str, Any]]:
    """Yield every dict with a ``type`` in a nest of dicts and lists."""
    if isinstance(settings, Mapping):
        if 'type' in settings:
            yield settings
        settings = list(settings.values())
    if isinstance(settings, list | tuple):
        for item in settings:
            yield from typed_settings(item)


def registered_types() -> dict[str, Any]:
    """Map our components, and any that a user has registered with us, from their config names."""
    for registry in REGISTRIES:
        registry.import_from_location()
    return {
        f'focus_mm.{name}': component
        for registry in REGISTRIES
        for name, component in registry.module_dict.items()
    }


def takes(settings: Mapping[str, Any], argument: str) -> bool:
    """Tell whether ``settings`` name a component of ours that has this argument."""
    component = registered_types().get(settings['type'])
    return component is not None and argument in inspect.signature(component).parameters


def check_names(cfg: Mapping[str, Any]) -> None:
    """Refuse an unknown component of ours, or an argument that it does not take."""
    ours = registered_types()
    for settings in typed_settings(cfg):
        name = str(settings['type'])
        if f'focus_mm.{name}' in ours:
            raise InputError(f'Write focus_mm.{name}, not {name}.')
        if name.startswith('focus_mm.'):
            component = ours[check_choice('component', name, ours)]
            _check_arguments(name, component, settings, also=['type', 'priority', '_scope_'])
    if (loop := cfg.get('train_cfg')) and loop.get('by_epoch'):
        _check_arguments('train_cfg', EpochBasedTrainLoop, loop, also=['by_epoch'])


def _check_arguments(
    name: str, component: Any, settings: Mapping[str, Any], also: list[str]
) -> None:
    if (arguments := _arguments(component)) is not None:
        for key in settings.keys() - set(also):
            check_choice(f'{name} argument', key, arguments)


def _arguments(component: Any) -> list[str] | None:
    """Name a class's arguments, or give None if it hands further ones to a class not ours."""
    parameters = inspect.signature(component).parameters
    named = [name for name, each in parameters.items() if each.kind != each.VAR_KEYWORD]
    if len(named) == len(parameters):
        return named
    parent = getattr(component, '__base__', None)
    inherited = _arguments(parent) if parent in registered_types().values() else None
    return inherited and list(dict.fromkeys(named + inherited))
