"""The one error that users see as a plain line."""


class InputError(Exception):
    """Bad usage or input. The message is one line that names the cause and the remedy."""
