"""Find a config and read it."""

import difflib
import importlib.util
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

from mmengine import Config
from mmengine.runner import Runner
from mmengine.utils import import_modules_from_strings

from focus_mm.errors import InputError, check_choice

from .completion import LOADERS, OF_ONE_LOADER, uses_our_dataset

_PACKAGE = Path(__file__).parents[2]
# In a wheel the configs are inside the package; in a checkout they are beside it.
CONFIG_ROOT = (
    _PACKAGE / 'configs' if (_PACKAGE / 'configs').is_dir() else _PACKAGE.parent / 'configs'
)
# What a runner reads from a config, apart from the Runner's arguments.
_FURTHER_SETTINGS = (
    *('custom_imports', 'runner_type', 'device', 'compile', 'sync_bn', 'model_wrapper_cfg'),
    *('find_unused_parameters', 'activation_checkpointing', 'vis_backends'),
)


def shipped_configs() -> dict[str, Path]:
    """Map the name of each shipped config to its file. A sweep is not a config."""
    files = sorted(CONFIG_ROOT.glob('[!_]*/*.py'))
    return {path.stem: path for path in files if path.parent.name != 'sweeps'}


def load_config(config: str | Path, options: Mapping[str, Any] | None = None) -> Config:
    """Read a config by path or by name.

    Args:
        config: A file, or the name of a shipped config. A file may inherit a shipped one, as in
            ``_base_ = ['focus_mm::focus/focus_vitb16_cars_real.py']``.
        options: Overrides by dotted key, as for ``--cfg-options``.

    Example:
        >>> from focus_mm.apis import load_config
        >>> cfg = load_config('focus_vitb16_cars_real', {'train_cfg.max_epochs': 30})
        >>> cfg.model.head.num_classes, cfg.train_cfg.max_epochs
        (98, 30)
    """
    path = Path(config)
    if not path.is_file():
        shipped = shipped_configs()
        name = str(config).removesuffix('.py')
        if name not in shipped:
            nearest = difflib.get_close_matches(path.stem, shipped, n=3, cutoff=0)
            raise InputError(f'Config {config} not found. Shipped ones: {", ".join(nearest)}, ...')
        path = shipped[name]
    cfg = read_config_file(path)
    if path.name == 'config.py' and path.with_name('last_checkpoint').exists():
        # Training saved it in its work folder, which may have moved since.
        cfg.work_dir = str(path.parent)
    _override(cfg, dict(options or {}))
    cfg.setdefault('work_dir', f'work_dirs/{path.stem}')
    return cfg


def read_config_file(path: Path) -> Config:
    """Read a file as mmengine does, and find any base that it names as ``package::file``."""
    # mmengine knows only its own projects, and finds those by a module that setuptools has dropped.
    with patch.object(Config, '_get_cfg_path', staticmethod(_find_base)):
        return Config.fromfile(path, import_custom_modules=False)


def _find_base(base: str, inheriting: str) -> tuple[str, str | None]:
    """Return a base's path, and the scope of the names in it if that is another project's."""
    package, _, within = base.rpartition('::')
    scope, folder = None, Path(inheriting).parent
    if package == 'focus_mm':
        folder = CONFIG_ROOT
    elif package:
        spec = importlib.util.find_spec(package)
        if not (spec and spec.origin):
            raise InputError(f'{inheriting} inherits {base}, but {package} is not installed.')
        scope, folder = package, Path(spec.origin).parent / '.mim/configs'
    if not (folder / within).expanduser().is_file():
        raise InputError(f'{inheriting} inherits {base}, but {folder / within} is not a file.')
    return str(folder / within), scope


def _override(cfg: Config, options: dict[str, Any]) -> None:
    known = dict.fromkeys([*cfg, *inspect.signature(Runner).parameters, *_FURTHER_SETTINGS])
    for key in options:
        check_choice('setting', key.partition('.')[0], known)
    cfg.merge_from_dict(options)
    try:
        import_modules_from_strings(**cfg.get('custom_imports', dict(imports=None)))
    except ImportError as error:
        raise InputError(f'{error}. Put its folder on PYTHONPATH, or use --import.') from error
    # A saved config spells out what a shipped one leaves to ``share_settings``.
    for loader in LOADERS[1:]:
        for name in list(cfg[loader].dataset) if uses_our_dataset(cfg.get(loader)) else ():
            shared, own = (f'{each}.dataset.{name}' for each in (LOADERS[0], loader))
            if shared in options and own not in options and name not in OF_ONE_LOADER:
                cfg[loader].dataset[name] = options[shared]
