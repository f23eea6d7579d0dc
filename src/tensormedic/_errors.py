"""The error that the command prints without a traceback."""


class UserError(Exception):
    """A wrong call or unreadable input. The message names the cause and what to do.

    Further arguments are lines to show under it.
    """
