"""Keeps track of the user's generators that no variable leads to, as in `for x in batches():`."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

_CO_GENERATOR = 0x20
_MAX_FRAMES = 16


class Generators:
    """Holds their frames, which take no weak reference, until each generator has finished."""

    def __init__(self) -> None:
        self._frames: "dict[int, FrameType]" = {}

    def __bool__(self) -> bool:
        return bool(self._frames)

    def note(self, frame: "FrameType") -> None:
        code = frame.f_code
        is_wanted = code.co_flags & _CO_GENERATOR and code.co_name != "<genexpr>"
        if is_wanted and (len(self._frames) < _MAX_FRAMES or id(code) in self._frames):
            self._frames[id(code)] = frame

    def release_finished(self) -> None:
        for key in list(self._frames):
            # Two references are the table's and the argument's.
            if sys.getrefcount(self._frames.get(key)) <= 2:
                self._frames.pop(key, None)

    def frames(self) -> "list[FrameType]":
        self.release_finished()
        return list(self._frames.values())
