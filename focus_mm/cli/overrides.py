"""``--cfg-options``, as mmpretrain has it."""

import argparse
from typing import Any

from focus_mm.utils.errors import InputError


def add_override_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--cfg-options',
        nargs='+',
        action='extend',
        default=[],
        metavar='KEY=VALUE',
        help='override settings, such as model.neck.type=focus_mm.APLNeck or key="[a,b]"',
    )


def overrides_from(args: argparse.Namespace) -> dict[str, Any]:
    """Parse them here and not as an argparse action, since importing mmengine slows ``--help``."""
    from mmengine import DictAction

    for option in args.cfg_options:
        if '=' not in option:
            raise InputError(
                f'--cfg-options takes KEY=VALUE, not {option!r}. Put it after the other arguments.'
            )
    parsed = argparse.Namespace(options=None)
    DictAction([], 'options')(None, parsed, args.cfg_options)
    return parsed.options
