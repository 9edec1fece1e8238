"""The error that commands print as one line, without a traceback."""


class InputError(ValueError):
    """Something that the user can mend. The message names the cause and the next step."""
