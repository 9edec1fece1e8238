"""The Python interface behind the commands.

Each name is imported on first use, so that a program waits only for the libraries that it needs.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from focus_mm.discovery import (
        Discovery,
        DiscoveryInferencer,
        Result,
        export_clusters,
        save_adapter,
        save_discovery,
    )
    from focus_mm.engine.config.files import load_config
    from focus_mm.engine.experiments import test, train
    from focus_mm.methods.cfsg.explain import explain
    from focus_mm.methods.cfsg.export import export
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
        return getattr(importlib.import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__


_HOMES = {
    'Discovery': 'focus_mm.discovery',
    'DiscoveryInferencer': 'focus_mm.discovery',
    'Result': 'focus_mm.discovery',
    'explain': 'focus_mm.methods.cfsg.explain',
    'export': 'focus_mm.methods.cfsg.export',
    'export_clusters': 'focus_mm.discovery',
    'load_config': 'focus_mm.engine.config.files',
    'save_adapter': 'focus_mm.discovery',
    'save_discovery': 'focus_mm.discovery',
    'test': 'focus_mm.engine.experiments',
    'train': 'focus_mm.engine.experiments',
}
__all__ = [
    'Discovery',
    'DiscoveryInferencer',
    'Result',
    'explain',
    'export',
    'export_clusters',
    'load_config',
    'save_adapter',
    'save_discovery',
    'test',
    'train',
]
