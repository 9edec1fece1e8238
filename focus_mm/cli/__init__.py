"""The ``focus-mm`` command.

Each command is a module with ``add_arguments(parser)`` and ``run(args)``. It imports torch
inside ``run``, so that ``--help`` answers at once. Its ``TO_CONTINUE``, if it has one, says
how to go on after an interruption.
"""

import argparse
import atexit
import errno
import gc
import importlib
import io
import sys
from collections.abc import Sequence

from focus_mm import __version__
from focus_mm.errors import InputError
from focus_mm.utils.versions import check_versions

from .model_options import import_modules

COMMANDS = {
    'train': 'Train a model on the known classes of a source domain.',
    'test': 'Cluster the target domains and score the clusters.',
    'discover': 'Group a folder of images into known and novel categories.',
    'correct': 'Take your answers into a result, and sort the other images again.',
    'add': 'Add new images to a result, leaving the old ones as they are.',
    'review': 'Look over a result in your browser, and correct it by eye.',
    'undo': 'Take back the last change to a result.',
    'prepare-data': 'Turn a downloaded dataset into <domain>/<class>/<image> folders.',
    'generate-domains': 'Make painting and sketch domains from the real one.',
    'check-domains': 'Measure how far generated domains moved, and what they kept.',
    'analyze': "Draw and measure a checkpoint's parts, attention and entropy.",
    'benchmark': 'Run a sweep of methods, sources and seeds, and write its tables.',
    'explain': "Compare a CFSG classifier's concepts with the class hierarchy.",
    'export': 'Save the fine branch of an FSDG or CFSG model for deployment.',
    'demo': 'Train and discover on pictograms; no dataset is needed.',
}
_HEADLESS_OPENCV = 'pip install --force-reinstall --no-deps opencv-python-headless'


def main(argv: Sequence[str] | None = None) -> None:
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser('focus-mm', description='Discover categories in images.')
    parser.add_argument('--version', action='version', version=__version__)
    commands = parser.add_subparsers(required=True, metavar='COMMAND')
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:
            module = importlib.import_module(f'{__name__}.{name.replace("-", "_")}')
            module.add_arguments(command)
            # So that a checkpoint may follow a flag.
            args = command.parse_intermixed_args(argv[1:])
            break
    else:
        parser.parse_args(argv)

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file name need not be valid UTF-8.
        sys.stdout.reconfigure(errors='backslashreplace')
    # Importing torch and mmpretrain makes a million lasting objects. By default the collector
    # searches them again and again, and once more at the exit.
    gc.set_threshold(100_000)
    atexit.register(_spare_last_collection)
    try:
        check_versions()
        import_modules(getattr(args, 'imports', []))
        module.run(args)
    except (InputError, OSError) as error:
        sys.exit(f'error: {_describe(error, getattr(module, "TO_CONTINUE", ""))}')
    except ImportError as error:
        if error.name != 'cv2' or 'shared object' not in str(error):
            raise
        sys.exit(f'error: OpenCV needs a desktop library ({error}). Run: {_HEADLESS_OPENCV}')
    except KeyboardInterrupt:
        print(f'Interrupted. {getattr(module, "TO_CONTINUE", "")}'.strip(), file=sys.stderr)
        sys.exit(130)


def _spare_last_collection() -> None:
    if 'triton' in sys.modules:
        # It prints as leaks all its objects that were not collected.
        gc.unfreeze()
    else:
        gc.freeze()


def _describe(error: Exception, to_continue: str) -> str:
    if getattr(error, 'errno', None) in (errno.ENOSPC, errno.EDQUOT):
        return f'The disk is full ({error}). Free some space. {to_continue}'.strip()
    # A DataLoader worker's error arrives with its traceback before the message.
    return str(error).rpartition(f'{type(error).__name__}: ')[-1].strip()
