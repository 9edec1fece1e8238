"""Find the classes that a config names, and check the names, so that a typo gets one line."""

import inspect
from collections.abc import Mapping
from typing import Any

import mmpretrain.registry  # noqa: F401 (so that its registries stand beside ours)
from mmengine.registry import Registry
from mmengine.runner import EpochBasedTrainLoop

from focus_mm.errors import InputError, check_choice
from focus_mm.registry import MODELS, REGISTRIES
from focus_mm.utils.settings import arguments_of, typed_settings

# mmengine takes these out before it calls the class.
_OF_MMENGINE = (
    'type',
    '_scope_',
    'priority',
    'paramwise_cfg',
    'constructor',
    'convert_to_iter_based',
)


def registered_types() -> dict[str, Any]:
    """Map our components, and any that a user has registered with us, from their config names."""
    for registry in REGISTRIES:
        registry.import_from_location()
    return {
        f'focus_mm.{name}': component
        for registry in REGISTRIES
        for name, component in registry.module_dict.items()
    }


def class_of(settings: Mapping[str, Any] | None, registry: Registry = MODELS) -> Any:
    """Return the class that ``settings`` would build, or ``object`` if there is none.

    Args:
        settings: With a ``type``. As in mmengine, a dotted one may import its module.
        registry: Ours. mmpretrain's and mmengine's of the same kind are searched too.
    """
    kind = (settings or {}).get('type')
    if isinstance(kind, str):
        is_ours = kind.startswith('focus_mm.')
        kind = (registry if is_ours else registry.parent.children['mmpretrain']).get(kind)
    return kind if inspect.isclass(kind) else object


def check_names(cfg: Mapping[str, Any]) -> None:
    """Refuse an unknown component of ours, or an argument that it does not take."""
    ours = registered_types()
    for settings in typed_settings(cfg):
        name = str(settings['type'])
        if f'focus_mm.{name}' in ours:
            raise InputError(f'Write focus_mm.{name}, not {name}.')
        if name.rpartition('.')[0] == 'focus_mm':
            _check_arguments(name, ours[check_choice('component', name, ours)], settings)
    if (loop := cfg.get('train_cfg')) and loop.get('by_epoch'):
        _check_arguments('train_cfg', EpochBasedTrainLoop, loop, 'by_epoch')


def _check_arguments(name: str, kind: Any, settings: Mapping[str, Any], *also: str) -> None:
    if inspect.isclass(kind) and '**' not in (arguments := arguments_of(kind)):
        for key in settings.keys() - {*_OF_MMENGINE, *also}:
            check_choice(f'{name} argument', key, arguments)
