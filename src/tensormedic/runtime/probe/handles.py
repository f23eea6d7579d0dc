"""Reaches the user's objects without ever holding one.

Between any two lines of Python, another thread or a signal handler may run. An object in a
variable of ours could then outlive the user's last reference, and be finalized on our thread. A
chain of C iterators over C functions has no such gaps: it runs from end to end under the GIL.

So a handle is such a chain. It stores the way to an object, such as "this module's `history`, then
item 7, then its length", and follows it afresh at each `read`. What is read must be plain data.

Every function in a chain must be written in C, must keep the GIL, and must check its argument's
type, since the way may lead to another object by now. `list.__len__` does all three. `len` does
not, because it runs a subclass's `__len__`.
"""

import gc
from _functools import partial  # type: ignore[import-not-found]
from _operator import getitem
from itertools import repeat, starmap

from . import faults

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator

_second: "Any" = {}.get  # of two arguments


class Handle:
    """The way to an object. `depth` counts its steps, each of which takes some of the C stack."""

    __slots__ = ("_source", "depth")

    def __init__(self, source: "Iterator[Any]", depth: int = 0) -> None:
        self._source = source
        self.depth = depth

    def then(self, function: "Any", *arguments: "Any") -> "Handle":
        """Leads to `function(object, *arguments)`."""
        if not arguments:
            return Handle(map(function, self._source), self.depth + 1)
        if len(arguments) == 1 and type(arguments[0]) is not Handle:  # most steps, so made quick
            return Handle(map(function, self._source, repeat(arguments[0])), self.depth + 1)
        return lazily(function, self, *arguments)

    def item(self, key: object) -> "Handle":
        """Leads to an item. Use it only on what an earlier step has made, whose type is known."""
        return Handle(map(getitem, self._source, repeat(key)), self.depth + 1)

    def each(self, function: "Any", *constants: object) -> "Handle":
        """Leads to an iterator over `function(item, *constants)`."""
        return lazily(map, function, self, *map(repeat, constants))

    def again_and_again(self) -> "Handle":
        """Leads to an iterator that follows the way anew for each item."""
        return Handle(repeat(self._source), self.depth)

    def read(self) -> "Any":
        """Follows the way. It raises if the way has ceased to lead anywhere."""
        return next(map(_second, _collector_off, self._source))

    def get(self) -> "Any":
        """Follows the way, and returns None if it leads nowhere."""
        try:
            return next(map(_second, _collector_off, self._source))
        except Exception as error:
            faults.raise_if_foreign(error)
            return None

    def undisturbed(self) -> "Handle":
        """Returns the same way with the collector off, as `read` has it."""
        return Handle(map(_second, _collector_off, self._source), self.depth + 1)

    def as_function(self) -> "Callable[[], Any]":
        """Returns a function that follows the way, and that has no Python frame."""
        return self._source.__next__


def holding(value: object) -> Handle:
    """Returns a handle that does hold its object, for one that is ours or cannot go away."""
    return Handle(repeat(value))


def calling(function: "Any", *constants: object) -> Handle:
    """Leads to the result of a call. Given a weak reference, that is its object or None."""
    return Handle(starmap(function, repeat(constants)))


def lazily(function: "Any", *arguments: "Any") -> Handle:
    """Leads to `function(*arguments)`, where any argument may be a handle."""
    sources, depth = [], 0
    for argument in arguments:
        if type(argument) is Handle:
            sources.append(argument._source)
            depth = argument.depth if argument.depth > depth else depth
        else:
            sources.append(repeat(argument))
    return Handle(map(function, *sources), depth + 1)


def in_turn(first: Handle, second: Handle) -> Handle:
    """Follows two ways, and leads to the end of the second. The first must end in a hashable."""
    return lazily(_second, first, second)


def together(*parts: Handle) -> Handle:
    """Leads to a tuple of what the parts lead to, all at one moment."""
    return lazily(zip, *[part.then(repeat) for part in parts]).then(next)


class _Finally(partial):  # type: ignore[misc]
    """Makes its call when it is dropped. That is a `finally` for a chain, which may raise."""

    __slots__ = ()
    __del__ = partial.__call__


def clearing(scratch: "list[Any]") -> Handle:
    """Leads to an object that empties the list when the chain lets go of it, however that ends."""
    return calling(_Finally, scratch.clear)


def recipe(build: "Callable[[Handle], Handle]") -> "Callable[[Handle], Handle]":
    """Makes a step that uses its object several times, and follows the way to it once."""
    stack: "list[object]" = []
    body, pop_later = build(holding(stack).item(-1)), calling(_Finally, stack.pop)._source

    def step(handle: Handle) -> Handle:
        pushed = map(_second, map(stack.append, handle._source), pop_later)
        return Handle(map(_second, pushed, body._source), handle.depth + body.depth)

    return step


# Any allocation can set off a collection, which runs finalizers, and those can switch threads.
_RESTORERS = {True: gc.enable, False: gc.disable}
_collector_off = (
    lazily(_RESTORERS.get, calling(gc.isenabled), calling(gc.disable)).then(_Finally)._source
)
