"""Reads fields of CPython's own objects that Python offers no harmless way to read."""

from ..shared.meters import ctypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

AVAILABLE = ctypes is not None and hasattr(ctypes.pythonapi, "PyDescr_NewMember")
WORD = tuple.__itemsize__
OBJECT, NUMBER = 16, 19  # T_OBJECT_EX, which raises for NULL, and T_PYSSIZET
_READ_ONLY = 1
_readers: "dict[tuple[type, int, int], Any]" = {}
_definitions: "list[object]" = []  # a descriptor keeps only the address of its definition


def c_function(name: str, result: "Any", *arguments: "Any") -> "Any":
    """Returns a function of CPython's. Those in `pythonapi` share their types with the program."""
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


if AVAILABLE:

    class _MemberDefinition(ctypes.Structure):
        _fields_ = (
            ("name", ctypes.c_char_p),
            ("type", ctypes.c_int),
            ("offset", ctypes.c_ssize_t),
            ("flags", ctypes.c_int),
            ("doc", ctypes.c_char_p),
        )

    _new_member = c_function(
        "PyDescr_NewMember", ctypes.py_object, ctypes.py_object, ctypes.c_void_p
    )


def reader(cls: type, offset: int, kind: int) -> "Callable[[Any], Any]":
    """Returns a C function that reads one field of a `cls`, and refuses any other object."""
    key = cls, offset, kind
    if key not in _readers:
        definition = _MemberDefinition(b"field", kind, offset, _READ_ONLY, None)
        _definitions.append(definition)
        _readers[key] = _new_member(cls, ctypes.addressof(definition)).__get__
    return _readers[key]  # type: ignore[no-any-return]


def offset_of(address: int, size: int, word: int) -> int:
    """Returns where in an object of ours a known word lies, so that no layout need be assumed."""
    words: "list[int]" = list((ctypes.c_size_t * (size // WORD)).from_address(address))
    return words.index(word) * WORD
