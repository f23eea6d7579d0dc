"""glibc's count of the bytes that malloc has handed out, and of those that it keeps free."""

import sys

from .cuda import ctypes
from .holes import Holes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_IS_LINUX = sys.platform.startswith("linux")
_FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
# Too large for a thread's cache, and too small to move the thresholds for mmap and trimming.
_TRIAL_BYTES = 16 * 1024
_TRIALS = 3  # another thread may free as much at that moment
_REPORT_BYTES = 1024 * 1024


class Malloc:
    """The totals. `available` is false without glibc, and when another allocator is preloaded."""

    def __init__(self) -> None:
        self.available = False
        self._totals: "tuple[int, int] | None" = None
        self._wraps = False
        if ctypes is None or not _IS_LINUX:
            return
        self._process = ctypes.PyDLL(None)
        if not hasattr(self._process, "gnu_get_libc_version"):
            return
        self._glibc = ctypes.PyDLL("libc.so.6")
        self._wraps = not hasattr(self._glibc, "mallinfo2")
        self._query: "Any" = self._glibc.mallinfo if self._wraps else self._glibc.mallinfo2
        field = ctypes.c_int if self._wraps else ctypes.c_size_t
        layout = {"_fields_": [(name, field) for name in _FIELDS.split()]}
        self._query.restype = type("Totals", (ctypes.Structure,), layout)
        self._holes = Holes(self._glibc)
        self.available = any(self._counts_a_block() for _ in range(_TRIALS))

    def _counts_a_block(self) -> bool:
        """Tries the process's malloc. Its address proves nothing: it may be the program's stub."""
        allocate, free = self._process.malloc, self._process.free
        allocate.restype, free.restype = ctypes.c_void_p, None
        addresses = {ctypes.cast(f, ctypes.c_void_p).value for f in (allocate, self._glibc.malloc)}
        if len(addresses) == 1:
            return True
        before = self._query().uordblks
        block = ctypes.c_void_p(allocate(ctypes.c_size_t(_TRIAL_BYTES)))
        gained = (self._query().uordblks - before) % 2**32
        free(block)
        return bool(_TRIAL_BYTES // 2 <= gained < 2**31)

    def is_quick(self, held: int) -> bool:
        """Returns whether a reading would be brief. It visits each hole, with malloc locked."""
        return self._holes.are_few(held)

    def read(self) -> "tuple[int, int]":
        """Returns the bytes in use, and those that malloc keeps although they are free."""
        if self._wraps:
            self._totals = self._reported()
        return self._follow()

    def in_use(self) -> int:
        """Returns the bytes in use, more cheaply. Before glibc 2.33 it follows a `read`."""
        return self._follow()[0]

    def _follow(self) -> "tuple[int, int]":
        info = self._query()
        used, free = info.uordblks + info.hblkhd, info.fordblks
        if self._wraps:
            near = self._totals or self._reported()
            used, free = self._totals = unwrap(near[0], used), unwrap(near[1], free)
        return used, free

    def _reported(self) -> "tuple[int, int]":
        """Returns the totals of `malloc_info`, which have 64 bits but leave some free bytes out."""
        glibc, text = self._glibc, ctypes.create_string_buffer(_REPORT_BYTES)
        glibc.fmemopen.restype = ctypes.c_void_p
        stream = ctypes.c_void_p(glibc.fmemopen(text, ctypes.c_size_t(_REPORT_BYTES), b"w"))
        if stream:
            glibc.malloc_info(0, stream)
            glibc.fclose(stream)
        _, is_whole, totals = text.value.rpartition(b"</heap>")
        lines = [line.split(b'"') for line in totals.splitlines() if b"size=" in line]
        sizes = {line[1]: int(line[-2]) for line in lines}
        if not is_whole or b"current" not in sizes:
            return self._totals or (0, 0)
        free = sizes[b"fast"] + sizes[b"rest"]
        return sizes[b"current"] + sizes.get(b"mmap", 0) - free, free


def unwrap(near: int, reading: int) -> int:
    """Widens a 32-bit counter, which is all that glibc offers before 2.33, to the nearest value."""
    return near + (reading - near + 2**31) % 2**32 - 2**31
