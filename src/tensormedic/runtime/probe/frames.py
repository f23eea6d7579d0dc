"""Finds running frames and their variables, as handles.

`f_locals` is never read before Python 3.13. It leaves a copy of the variables on the frame, which
keeps deleted tensors alive, and it rewrites the dict that `locals()` has handed out.
"""

import sys
from _operator import add, floordiv, getitem, is_, methodcaller
from itertools import accumulate, chain, compress, repeat, takewhile
from types import CoroutineType, FrameType, GeneratorType

from ..shared.meters import ctypes
from . import faults, fields, usercode
from .handles import calling, holding, lazily, recipe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable

    from .handles import Handle

    Variables = list[tuple[str, Handle]]

SUSPENDED: "dict[object, str]" = {GeneratorType: "gi_frame", CoroutineType: "cr_frame"}
_CO_OPTIMIZED, _CO_GENERATOR = 1, 0x20
_VERSION = sys.version_info[:2]
_caller_of, _code_of, _line_of, _locals_of = (
    vars(FrameType)[name].__get__ for name in ("f_back", "f_code", "f_lineno", "f_locals")
)
_innermost_frames = calling(sys._current_frames)


def _example(marker: object) -> "Any":
    """Has a frame whose variable and generator are known, to learn their places from."""
    yield lambda: marker


_CellType = type(next(_example(None)).__closure__[0])
cell_contents = vars(_CellType)["cell_contents"].__get__


class Call:
    """Where a running frame was when it was seen. Its fields are named as a frame's are."""

    __slots__ = ("_thread", "f_back", "f_code", "f_lineno")

    def __init__(self, thread: int, code: "CodeType", line: int, caller: "Call | None") -> None:
        self._thread = thread
        self.f_code, self.f_lineno, self.f_back = code, line, caller

    def frame(self) -> "Handle":
        """Leads to the thread's innermost frame of this function, for as long as it has one."""
        return _running(outwards(_innermost_frames.item(self._thread)), self.f_code)


def outwards(frame: "Handle") -> "Handle":
    """Leads to a list of a frame and its callers."""
    endless = frame.then(repeat, 1).then(chain, repeat(FrameType)).then(accumulate, _caller_of)
    return lazily(takewhile, bool, endless).then(list)


def _running(frames: "Handle", code: "CodeType") -> "Handle":
    """Leads to the first frame that runs this code, which tells how its variables are laid out."""
    first = recipe(lambda all_: all_.then(compress, all_.each(_code_of).each(is_, code)).then(next))
    return first(frames)


@recipe
def _positions(frames: "Handle") -> "Handle":
    return lazily(zip, frames.each(_code_of), frames.each(_line_of)).then(list)


def threads() -> "list[int]":
    return _innermost_frames.then(list).read()  # type: ignore[no-any-return]


def innermost(thread: int) -> "Any":
    """Returns a thread's innermost `Call`, or None if the thread has ended."""
    call = None
    for code, line in reversed(_positions(outwards(_innermost_frames.item(thread))).get() or []):
        call = Call(thread, code, line, call)
    return call


def outermost_first(frame: "Any") -> "list[Any]":
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def is_deep() -> bool:
    """Returns whether this thread nears the recursion limit. A frame can count thrice toward it."""
    try:
        sys._getframe(sys.getrecursionlimit() // 4)
    except ValueError as error:
        if error.__traceback__ is not None and error.__traceback__.tb_next is not None:
            raise  # a signal handler's
        return False
    return True


def is_importing(frame: "Call | None") -> bool:
    """Returns whether a library is being imported. A user's module may train as it loads."""
    while frame is not None and usercode.owner(frame.f_code.co_filename):
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False


def is_generator(code: "CodeType") -> bool:
    return bool(code.co_flags & _CO_GENERATOR)


def variables(frame: "Handle", code: "CodeType") -> "Variables":
    """Returns a function's variables, bound or not. The handle must lead to no other code."""
    if not code.co_flags & _CO_OPTIMIZED or why_unreadable():
        return []
    cells = code.co_cellvars + code.co_freevars
    # An argument that an inner function uses has one slot from 3.11, and two before.
    names = code.co_varnames + tuple(
        name for name in cells if _VERSION < (3, 11) or name not in code.co_varnames
    )
    slots = {name: index for index, name in enumerate(names)}
    return [(name, _variable(frame, name, index, name in cells)) for name, index in slots.items()]


def variables_of_stopped(frame: "Handle") -> "tuple[CodeType | None, Variables]":
    """Returns the code and variables of a generator's or a traceback's frame."""
    code = frame.then(_code_of).get()
    if code is None:
        return None, []
    return code, variables(_running(frame.then(repeat, 1).then(list), code), code)


def own_variables(frame: "FrameType") -> "dict[str, Any]":
    """Returns the variables of a library's frame that the calling thread is inside of."""
    found = ((name, handle.get()) for name, handle in variables(holding(frame), frame.f_code))
    return dict(found)


def why_unreadable() -> str:
    """Returns why functions' variables cannot be read without risk, or "" if they can."""
    if _VERSION >= (3, 13):
        return ""
    if not fields.AVAILABLE:
        return "this Python does not expose its C interface through ctypes"
    if _VERSION != (3, 11):
        return ""
    if sys.version_info < (3, 11, 1):  # CPython issue 99729
        return "Python 3.11.0 lists a frame while it frees its variables"
    return "an audit hook is installed" if _has_audit_hook() else ""


def _has_audit_hook() -> bool:
    """Returns whether Python code can run in the midst of a chain, where 3.11 needs an address."""
    try:
        vars(sys)["audit"](None)  # the argument is checked only if somebody listens
    except TypeError as error:
        faults.raise_if_foreign(error)
        return True
    return False


def _variable(frame: "Handle", name: str, slot: int, is_cell: bool) -> "Handle":
    if _VERSION >= (3, 13):
        return frame.then(_locals_of).item(name)
    if _VERSION == (3, 12):
        return frame.then(ctypes.py_object).then(_get_variable, ctypes.py_object(name))
    value = _read_slot(frame, slot)
    return value.then(cell_contents) if is_cell else value


def _slot_reader() -> "Callable[[Handle, int], Handle]":
    """Learns from a frame of ours where frames keep their variables, before Python 3.12."""

    def generator(marker: object) -> "Any":
        yield marker

    marker = object()
    example = generator(marker)
    frame = example.gi_frame
    if _VERSION < (3, 11):
        first = fields.offset_of(id(frame), frame.__sizeof__(), id(marker))
        return lambda handle, slot: handle.then(
            fields.reader(FrameType, first + slot * fields.WORD, fields.OBJECT)
        )
    # The frame object points, after `f_back`, to the interpreter's record of the call.
    record_of = fields.reader(FrameType, object.__basicsize__ + fields.WORD, fields.NUMBER)
    first = fields.offset_of(record_of(frame), 10 * fields.WORD, id(marker))
    memory = ctypes.cast(fields.WORD, ctypes.POINTER(ctypes.py_object))

    def read(handle: "Handle", slot: int) -> "Handle":
        address = handle.then(record_of).then(add, first + (slot - 1) * fields.WORD)
        return lazily(getitem, memory, address.then(floordiv, fields.WORD))

    return read


def _generator_reader() -> "Callable[[Handle], Handle]":
    if _VERSION >= (3, 11):
        ask = fields.c_function("PyFrame_GetGenerator", ctypes.py_object, ctypes.py_object)
        return lambda frame: frame.then(ctypes.py_object).then(ask)
    example = _example(None)
    offset = fields.offset_of(id(example.gi_frame), FrameType.__basicsize__, id(example))
    return methodcaller("then", fields.reader(FrameType, offset, fields.OBJECT))


def generator_of(running: "Handle") -> "Handle":
    """Leads from a generator's frame, which must be running, to the generator."""
    return _read_generator(running) if fields.AVAILABLE else holding(None)


def frame_of(suspended: "Handle", cls: "Any" = GeneratorType) -> "Handle":
    return suspended.then(vars(cls)[SUSPENDED[cls]].__get__)


if fields.AVAILABLE:
    _read_generator = _generator_reader()
    if _VERSION < (3, 12):
        _read_slot = _slot_reader()
    elif _VERSION == (3, 12):
        _get_variable = fields.c_function("PyFrame_GetVar", *[ctypes.py_object] * 3)
