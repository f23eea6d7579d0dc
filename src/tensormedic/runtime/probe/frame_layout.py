"""Learns where this Python keeps its running frames, so that they can be read from outside.

The supervisor can then name the line even while one call holds the GIL, up to a kill. Each offset
is found in an object of ours whose fields are known.
"""

import sys
from types import CodeType, FrameType

from ..shared.meters import ctypes
from . import faults, fields, usercode
from .fields import WORD, offset_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MARKED_LINE = 777
_THREAD_WORDS, _CALL_WORDS = 16, 9
# In Python 3.11 and 3.12 the thread's state leads to its frame through a record on the C stack.
_THROUGH_THE_STACK = {(3, 11): [56, 8], (3, 12): [56, 0]}


def of_this_thread() -> "dict[str, Any] | None":
    """Returns the addresses and offsets, or None for an unusual build of Python."""
    if not fields.AVAILABLE or object.__basicsize__ != 16 or WORD != 8:
        return None
    try:
        thread = fields.c_function("PyThreadState_Get", ctypes.c_size_t)()
        state = (ctypes.c_size_t * _THREAD_WORDS).from_address(thread)
        frames = _frame_objects(state) if sys.version_info < (3, 11) else _call_records(state)
        return {
            "python": sys.version_info[:2],
            "thread": thread,
            "start_folder": usercode.OWNERSHIP.start_folder,
            "standard_library": usercode.OWNERSHIP.standard_library,
            **frames,
            **_code_and_text(),
        }
    except ValueError as error:  # a field was not where it could be
        faults.raise_if_foreign(error)
        return None


def _frame_objects(thread_state: "Any") -> "dict[str, Any]":
    def generator() -> "Any":
        yield

    example, size = generator(), FrameType.__basicsize__
    here, caller = id(sys._getframe()), id(sys._getframe(1))
    return {
        "to_frame": [list(thread_state).index(here) * WORD],
        "caller": offset_of(here, size, caller),
        "code": offset_of(here, size, id(_frame_objects.__code__)),
        "position": offset_of(id(example.gi_frame), size, id(example)) + WORD,  # f_lasti follows
    }


def _call_records(thread_state: "Any") -> "dict[str, Any]":
    record_of = fields.reader(FrameType, object.__basicsize__ + WORD, fields.NUMBER)
    here, caller = record_of(sys._getframe()), record_of(sys._getframe(1))
    code, size = _call_records.__code__, _CALL_WORDS * WORD
    words = list((ctypes.c_size_t * _CALL_WORDS).from_address(here))
    is_in_code = list(map(range(id(code) + 1, id(code) + code.__sizeof__()).__contains__, words))
    through = _THROUGH_THE_STACK.get(sys.version_info[:2])
    return {
        "to_frame": through or [list(thread_state).index(here) * WORD],
        "caller": offset_of(here, size, caller),
        "code": offset_of(here, size, id(code)),
        "position": is_in_code.index(True) * WORD,
    }


def _code_and_text() -> "dict[str, int]":
    code = compile("\n" * (_MARKED_LINE - 1) + "lambda: 0", "example", "eval").co_consts[0]
    size = CodeType.__basicsize__
    table = code.co_linetable if sys.version_info >= (3, 10) else code.co_lnotab
    numbers = list((ctypes.c_int32 * (size // 4)).from_address(id(code)))
    return {
        "code_type": id(CodeType),
        "code_size": size,
        "file": offset_of(id(code), size, id(code.co_filename)),
        "function": offset_of(id(code), size, id(code.co_name)),
        "lines": offset_of(id(code), size, id(table)),
        "first_line": numbers.index(_MARKED_LINE) * 4,
        "bytes_start": bytes.__basicsize__ - 1,
        "ascii_start": str(_MARKED_LINE).__sizeof__() - len("777\0"),
        "text_start": chr(0x100).__sizeof__() - 4,
    }
