"""The error that commands print as one line, without a traceback."""

from collections.abc import Collection, Sequence


class InputError(ValueError):
    """Something that the user can mend. The message names the cause and the next step."""


def check_choice(what: str, value: str, choices: Collection[str]) -> str:
    """Return ``value`` if it is one of ``choices``, and list them if it is not."""
    if value not in choices:
        raise InputError(f'Unknown {what} {value!r}. Choose from: {", ".join(choices)}.')
    return value


def name_some(items: Sequence[object], limit: int = 3) -> str:
    """Name the first few items and count the rest."""
    named = ', '.join(map(str, items[:limit]))
    return f'{named} and {len(items) - limit:,} more' if len(items) > limit else named


def counted(count: int, noun: str) -> str:
    return f'{count:,} {noun}' if count == 1 else f'{count:,} {noun}s'
