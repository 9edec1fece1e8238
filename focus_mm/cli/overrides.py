"""``--cfg-options``, as mmpretrain has it, but for names with spaces or of digits."""

import argparse
import re
from typing import Any

from focus_mm.errors import InputError

# A folder called 2023_01 or 007 is no number.
_NAMES = {'source', 'data_root', 'folder', 'work_dir', 'hierarchy', 'load_from'}
_LISTS_OF_NAMES = {'targets', 'extra_domains', 'classes'}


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
    options = {}
    for option in args.cfg_options:
        key, equals, text = option.partition('=')
        if not equals:
            raise InputError(
                f'--cfg-options takes KEY=VALUE, not {option!r}. Put it after the other arguments.'
            )
        options[key] = _parse(key.rpartition('.')[2], text)
    return options


def _parse(setting: str, text: str) -> Any:
    """Read a value as mmengine does, but keep the spaces in text, and the digits of a name."""
    from mmengine import DictAction

    is_count = setting == 'classes' and text.isdecimal()
    if text != 'None' and not is_count:
        if setting in _NAMES:
            return _unquoted(text)
        if setting in _LISTS_OF_NAMES:
            bare = re.sub(r'^\[(.*)\]$|^\((.*)\)$', r'\1\2', _unquoted(text))
            names = [_unquoted(name.strip()) for name in bare.split(',') if name.strip()]
            return names if bare != text or len(names) != 1 else names[0]
    if not {'[', '(', ','} & set(text) and ' ' in text.strip():
        return _unquoted(text)
    parsed = argparse.Namespace(options=None)
    try:
        DictAction([], 'options')(None, parsed, [f'{setting}={text}'])
    except AssertionError as error:
        raise InputError(f'The brackets of {setting}={text} do not match.') from error
    return parsed.options[setting]


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in '"\'' else text
