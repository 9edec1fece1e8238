"""Check the component names in a config before anything is built."""

from collections.abc import Iterator, Mapping
from typing import Any

from focus_mm.registry import REGISTRIES


def named_types(settings: Any) -> Iterator[str]:
    """Yield every ``type`` in a nest of dicts and lists."""
    if isinstance(settings, Mapping):
        if 'type' in settings:
            yield str(settings['type'])
        settings = list(settings.values())
    if isinstance(settings, list | tuple):
        for item in settings:
            yield from named_types(item)


def registered_types() -> list[str]:
    """Name our components, and any that a user has registered with us, as configs write them."""
    for registry in REGISTRIES:
        registry.import_from_location()
    return [f'focus_mm.{name}' for registry in REGISTRIES for name in registry.module_dict]
