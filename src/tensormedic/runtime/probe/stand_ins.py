"""Has Python's own functions answer as they would without the probe.

Programs ask whether they are being debugged, and look up every thread that has a frame in
`threading`. The stand-ins are chains of C functions, so they add no frame themselves.
"""

import gc
import sys
from _operator import not_
from itertools import compress

from . import collector
from .handles import calling, lazily, recipe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .handles import Handle

hidden_threads: "set[int]" = set()
hidden_tracers: "dict[int, None]" = {}  # by id
real_gettrace = sys.gettrace
_installed: "list[tuple[dict[str, Any], str, object, object]]" = []
_users: "list[object]" = []


@recipe
def _without_our_threads(by_thread: "Handle") -> "Handle":
    is_shown = by_thread.each(hidden_threads.__contains__).each(not_)
    return by_thread.then(dict.items).then(compress, is_shown).then(dict)


@recipe
def _unless_our_tracer(tracer: "Handle") -> "Handle":
    return lazily(hidden_tracers.get, tracer.then(id), tracer)


def _replace(module: object, name: str, answer: "Handle") -> None:
    names, stand_in = vars(module), answer.undisturbed().as_function()
    _installed.append((names, name, names[name], stand_in))
    names[name] = stand_in


def install(user: object) -> None:
    _users.append(user)
    if _installed:
        return
    _replace(gc, "get_threshold", collector.programs_thresholds)
    for name in ("_current_frames", "_current_exceptions"):
        if hasattr(sys, name):
            _replace(sys, name, _without_our_threads(calling(getattr(sys, name))))
    if not hasattr(sys, "monitoring"):
        _replace(sys, "gettrace", _unless_our_tracer(calling(sys.gettrace)))


def remove(user: object) -> None:
    """Puts the real functions back, once no probe of this process needs the stand-ins."""
    _users[:] = [each for each in _users if each is not user]
    while _installed and not _users:
        names, name, real, stand_in = _installed.pop()
        if names[name] is stand_in:
            names[name] = real
