"""Starts the probe's thread, which neither `threading` nor the cycle collector gets to see."""

import _thread
import time
from _functools import partial  # type: ignore[import-not-found]

from . import collector, stand_ins
from .handles import calling, in_turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from .handles import Handle

# Taken now, before gevent or a test replaces them.
_start_thread, _own_id = _thread.start_new_thread, calling(_thread.get_ident)
_hide, _show = (
    _own_id.then(getattr(stand_ins.hidden_threads, name)) for name in ("add", "discard")
)

# Time spent waiting for the GIL or for a core costs the program nothing.
_THREAD_CLOCK = getattr(time, "CLOCK_THREAD_CPUTIME_ID", None)  # for Python 3.6
cpu_seconds: "Callable[[], float]" = getattr(time, "thread_time", None) or (
    time.perf_counter
    if _THREAD_CLOCK is None
    else partial(vars(time)["clock_gettime"], _THREAD_CLOCK)
)

# The thread is gone in a child, and may have been awake. A new thread can get its number.
forget_after_fork = in_turn(calling(stand_ins.hidden_threads.clear), collector.resume).as_function()


def starter(work: "Callable[[], None]") -> "Handle":
    """Leads to the start of a bare thread, which the interpreter does not wait for."""
    life = in_turn(in_turn(_hide, collector.paused_during(work)), _show)
    return calling(_start_thread, life.as_function(), ())
