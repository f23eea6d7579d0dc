"""Tells the probe's own errors from those that the program raises in the midst of our code.

A signal handler runs wherever the main thread happens to be, and so does an exception that one
thread sends to another. Timeouts work so. Every `except` in the probe must let those through.
"""

import sys
from types import FrameType

from ..shared.terms import FRAMEWORKS
from . import usercode

# Whose classes of exception the code that we call can raise.
_CALLED = FRAMEWORKS | {"python", "numpy", "google", "tensormedic"}


def raise_if_foreign(error: BaseException) -> None:
    """Raises the error again, unless it is a fault of our own code or of what we called."""
    if _is_foreign(error):
        raise error


def _is_foreign(error: BaseException) -> bool:
    cls = type(error)
    if cls is TimeoutError or cls is Exception:  # nothing that we call raises these
        return True
    if cls is RecursionError:  # before 3.10, to recurse on after one is a fatal error
        return True
    if usercode.module_owner(sys.modules.get(cls.__module__)) not in _CALLED:
        return cls.__module__.partition(".")[0] not in _CALLED
    entry = error.__traceback__
    while entry is not None:
        owner = usercode.owner(entry.tb_frame.f_code.co_filename)
        if not owner or (owner != "tensormedic" and _was_given_a_frame(entry.tb_frame)):
            return True
        entry = entry.tb_next
    return False


def _was_given_a_frame(finished: FrameType) -> bool:
    """Returns whether a library's function is a signal handler, which gets the frame it stopped."""
    values = list(finished.f_locals.values())
    values += [part for value in values if type(value) is tuple for part in value]
    return any(type(value) is FrameType for value in values)
