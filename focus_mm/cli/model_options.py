"""The flags of every command that runs a model or opens a checkpoint."""

import argparse
import importlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from focus_mm.errors import InputError

if TYPE_CHECKING:
    import torch


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--device', help='cpu, cuda, cuda:N or mps (default: a CUDA GPU, or else the CPU)'
    )


def device_from(args: argparse.Namespace) -> torch.device:
    """Check ``--device``, and prepare this process for it. This imports torch."""
    from focus_mm.utils.devices import choose_device
    from focus_mm.utils.memory import keep_freed_memory

    device = choose_device(args.device)
    keep_freed_memory(device)
    return device


def add_import_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--import',
        dest='imports',
        action='append',
        default=[],
        metavar='MODULE',
        help='first run this module or .py file, which registers a neck or head of your own',
    )


def import_modules(names: list[str]) -> None:
    """Run the modules that ``--import`` names. They may lie in the working folder."""
    for name in names:
        folder, module = (
            (Path(name).parent, Path(name).stem) if name.endswith('.py') else ('', name)
        )
        # It stays on the path, where a spawned loader worker looks for the module too.
        sys.path.insert(0, str(Path(folder).absolute()))
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise InputError(
                f"Cannot import {name} ({error}). Give a module's name, or a .py file."
            ) from error
