"""Keeps track of the user's generators that no variable leads to, as in `for x in batches():`."""

from _operator import is_
from _weakref import ref

from .. import frames
from ..handles import calling, holding, lazily

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

    from ..frames import Variables
    from ..handles import Handle

_MAX_GENERATORS = 16


class Generators:
    """Refers weakly to the generator of each function that was last seen running."""

    def __init__(self) -> None:
        self._known: "dict[int, tuple[ref[Any], CodeType | None, Variables]]" = {}

    def note(self, frame: "FrameType") -> None:
        """Notes a generator that has been resumed, and not by an exception.

        One that is being closed may have lost its last reference. Python has cleared the weak
        references to it by then, so a new one would be left pointing at freed memory.
        """
        code = frame.f_code
        is_known = id(code) in self._known
        if code.co_name == "<genexpr>" or not (is_known or len(self._known) < _MAX_GENERATORS):
            return
        reference = frames.generator_of(holding(frame)).then(ref).get()
        if reference is not None and not (is_known and self._reference(code) is reference):
            found = frames.variables_of_stopped(frames.frame_of(calling(reference)))
            self._known[id(code)] = reference, found[0], found[1]

    def _reference(self, code: "CodeType") -> "ref[Any] | None":
        return self._known.get(id(code), [None])[0]

    def variables_of(self, frame: "Handle", code: "CodeType") -> "Variables | None":
        """Returns a noted generator's variables, by ways that still lead there after it yields."""
        known = self._known.get(id(code))
        is_it = known and lazily(is_, frames.frame_of(calling(known[0])), frame).get()
        return known[2] if known and is_it else None

    def variables(self) -> "list[tuple[CodeType, Variables]]":
        """Returns the code and variables of those that are alive, and forgets the others."""
        alive = []
        for key, (reference, code, variables) in self._known.copy().items():
            if code is None or calling(reference).then(id).read() == id(None):
                self._known.pop(key, None)
            else:
                alive.append((code, variables))
        return alive
