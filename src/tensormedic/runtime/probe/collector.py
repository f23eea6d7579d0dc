"""Keeps the cycle collector off the probe's thread.

It runs on whichever thread allocates, and with it the user's finalizers, of which some must stay
on their own thread. So its thresholds are out of reach while our thread is awake. Switching it off
would not do, since the program may switch it too, and we could not tell.
"""

import gc
from itertools import repeat

from .handles import calling, in_turn, lazily

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from .handles import Handle

_OUT_OF_REACH = 2**31 - 2
# For each generation, the program's threshold that ours stands for.
_meanings = [{_OUT_OF_REACH: threshold} for threshold in gc.get_threshold()]
_in_force = calling(gc.get_threshold)

programs_thresholds = lazily(map, dict.get, _meanings, _in_force, _in_force).then(tuple)
_remember = lazily(map, dict.__setitem__, _meanings, repeat(_OUT_OF_REACH), programs_thresholds)
_pause = in_turn(_remember.then(any), calling(gc.set_threshold, *[_OUT_OF_REACH] * 3)).undisturbed()
resume = lazily(gc.set_threshold, *map(programs_thresholds.item, range(3))).undisturbed()


def paused_during(work: "Callable[[], None]") -> "Handle":
    """Leads to a call of `work`. The pause is in force before its first line of Python."""
    return in_turn(in_turn(_pause, calling(work)), resume)


def resumed_during(wait: "Any", *arguments: object) -> None:
    """Calls a C function that waits, with the collector as the program has set it."""
    in_turn(resume, in_turn(calling(wait, *arguments), _pause)).as_function()()


class Rests:
    """The short waits within a look, in which the collector runs only for the program's sake.

    A look has thousands of objects alive. They would set off collections that the program has not
    earned, and in the end a full one, which stops it for as long as its heap is large.
    """

    def __init__(self) -> None:
        self._earned = 0  # the youngest generation's count, without what the look has made

    def begin(self) -> None:
        self._earned = gc.get_count()[0]

    def take(self, wait: "Any", seconds: float) -> None:
        if self._earned > programs_thresholds.read()[0]:
            resumed_during(wait, seconds)
            self.begin()
        else:
            before = gc.get_count()[0]
            in_turn(calling(wait, seconds), _pause).as_function()()
            self._earned += gc.get_count()[0] - before
