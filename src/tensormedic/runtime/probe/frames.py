"""Reads the variables of running frames without changing what the program sees."""

import gc
import sys
from _thread import get_ident
from itertools import starmap

from . import usercode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_LOCALS_ARE_SNAPSHOTS = sys.version_info < (3, 13)
_CO_OPTIMIZED = 1
# Only 3.11 both makes frame objects on demand and collects in the midst of an allocation.
_COLLECTS_WHILE_READING = sys.version_info[:2] == (3, 11)
_call: "Any" = __import__("_operator").call if _COLLECTS_WHILE_READING else None
# Code that names one of these can hold the snapshot, and would see us refresh or empty it.
_SNAPSHOT_USERS = frozenset(["locals", "vars", "exec", "eval", "f_locals", "getargvalues"])


def _undisturbed(*function_and_arguments: "Any") -> "Any":
    """Calls a C function that looks at other threads, with no collection inside it.

    One would deadlock on the lock of the list of threads (CPython issue 106883), or let a thread
    return from the frame that is being read. No thread switch can fall between these steps, so the
    program never finds the collector off.
    """
    steps = starmap(_call, [(gc.isenabled,), (gc.disable,), function_and_arguments])
    was_on = gc.isenabled()
    try:
        was_on, _, result = steps
    finally:
        if was_on:
            gc.enable()
    return result


def running() -> "dict[int, FrameType]":
    """Returns each thread's innermost frame. Use it in place of `sys._current_frames`."""
    if not _COLLECTS_WHILE_READING:
        return sys._current_frames()
    threads: "dict[int, FrameType]" = _undisturbed(sys._current_frames)
    # Our own innermost frame holds this table, and that cycle would keep the user's frames.
    threads[get_ident()] = sys._getframe(1)
    pending = list(threads.values())
    while pending:  # once their objects are made, the callers are safe to follow
        caller = _undisturbed(getattr, pending.pop(), "f_back")
        if caller is not None:
            pending.append(caller)
    return threads


def local_variables(frame: "FrameType") -> "dict[str, Any]":
    """Returns a function's variables; none for other frames, or where reading could harm."""
    code = frame.f_code
    if not code.co_flags & _CO_OPTIMIZED:
        return {}
    if not _LOCALS_ARE_SNAPSHOTS:
        return dict(frame.f_locals)
    # A debugger writes the snapshot back to the frame, so an emptied one would unbind variables.
    if frame.f_trace is not None or _python_tracer_is_set():
        return {}
    if not _SNAPSHOT_USERS.isdisjoint(code.co_names):
        return {}
    snapshot: "dict[str, Any]" = (
        _undisturbed(getattr, frame, "f_locals") if _COLLECTS_WHILE_READING else frame.f_locals
    )
    variables = snapshot.copy()
    # Left on the frame, the snapshot would keep a tensor alive after the user's `del`.
    # Three references are the frame's, ours and the argument; a fourth is somebody else's.
    if sys.getrefcount(snapshot) <= 3:
        for name in code.co_varnames + code.co_cellvars + code.co_freevars:
            snapshot.pop(name, None)
    return variables


def _python_tracer_is_set() -> bool:
    """Returns whether threads get a Python tracer, which would write the snapshot back."""
    threading = sys.modules.get("threading")
    hooks = [getattr(threading, name, None) for name in ("_trace_hook", "_profile_hook")]
    return any(type(hook).__name__ in ("function", "method") for hook in hooks)


def is_being_debugged(stack: "list[FrameType]") -> bool:
    """Returns whether a tracer or profiler written in Python is at work on these frames."""
    return _LOCALS_ARE_SNAPSHOTS and any(
        frame.f_trace is not None or {"frame", "event"} <= set(frame.f_code.co_varnames[:4])
        for frame in stack
    )


def outermost_first(frame: "FrameType | None") -> "list[FrameType]":
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def is_importing(frame: "FrameType | None") -> bool:
    """Returns whether a library is being imported. A user's module may train as it loads."""
    while frame is not None and usercode.owner(frame.f_code.co_filename):
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
