"""This process's memory, as the system and malloc count it. The probe's only per-system code."""

import os
import sys

from .cuda import ctypes as ctypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_MALLINFO_FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
_HELD_FIELDS = (b"RssAnon:", b"RssShmem:", b"VmSwap:")


def _structure(fields: "list[tuple[str, Any]]") -> "Any":
    return type("Fields", (ctypes.Structure,), {"_fields_": fields})


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 8192)
    finally:
        os.close(descriptor)


def _linux_held_bytes() -> int:
    lines = _read("/proc/self/status").splitlines()
    sizes = [int(line.split()[1]) for line in lines if line.startswith(_HELD_FIELDS)]
    if len(sizes) == len(_HELD_FIELDS):
        return sum(sizes) * 1024
    resident, file_backed = _read("/proc/self/statm").split()[1:3]  # kernels before 4.5
    return (int(resident) - int(file_backed)) * _page_bytes()


def _page_bytes() -> int:
    if sys.platform == "win32":
        return 4096
    return os.sysconf("SC_PAGE_SIZE")


def _windows_meter() -> "Callable[[], int | None]":
    names = ["peak_set", "working_set", "a", "b", "c", "d", "pagefile", "peak_pagefile", "private"]
    header: "list[tuple[str, Any]]" = [("size", ctypes.c_uint32), ("faults", ctypes.c_uint32)]
    counters = _structure(header + [(name, ctypes.c_size_t) for name in names])
    query = vars(ctypes)["WinDLL"]("kernel32").K32GetProcessMemoryInfo
    query.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint32]

    def held_bytes() -> int:
        found = counters()
        query(-1, ctypes.byref(found), ctypes.sizeof(found))  # -1 is this process
        return int(found.private or found.working_set)  # Wine has no private bytes

    return held_bytes


def _peak_meter() -> "Callable[[], int | None]":
    """Returns a meter of the peak, which is all that macOS offers the standard library."""
    resource = __import__("resource")
    unit = 1 if sys.platform == "darwin" else 1024
    return lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def held_meter() -> "Callable[[], int | None]":
    """Returns a function that gives the bytes this process holds, not counting mapped files."""
    if os.path.exists("/proc/self/status") and sys.platform != "win32":
        return _linux_held_bytes
    try:
        return _windows_meter() if sys.platform == "win32" else _peak_meter()
    except (ImportError, AttributeError, OSError):
        return lambda: None


class Malloc:
    """glibc's totals. `available` is false elsewhere, and when another allocator is preloaded."""

    def __init__(self) -> None:
        self.available = False
        self._totals = (0, 0)
        self._wraps = False
        self._query: "Any" = None
        if ctypes is None or not sys.platform.startswith("linux"):
            return
        try:
            process, glibc = ctypes.PyDLL(None), ctypes.PyDLL("libc.so.6")
            addresses = {ctypes.cast(lib.malloc, ctypes.c_void_p).value for lib in (process, glibc)}
            self._wraps = not hasattr(glibc, "mallinfo2")
            self._query = glibc.mallinfo if self._wraps else glibc.mallinfo2
        except (OSError, AttributeError):
            return
        field = ctypes.c_int if self._wraps else ctypes.c_size_t
        self._query.restype = _structure([(name, field) for name in _MALLINFO_FIELDS.split()])
        self.available = len(addresses) == 1

    def read(self) -> "tuple[int, int]":
        """Returns the bytes in use, and those that malloc keeps although they are free."""
        info = self._query()
        used, free = info.uordblks + info.hblkhd, info.fordblks
        if self._wraps:
            used, free = unwrap(self._totals[0], used), unwrap(self._totals[1], free)
            self._totals = used, free
        return used, free

    def in_use(self) -> int:
        return self.read()[0]


def unwrap(previous: int, reading: int) -> int:
    """Follows a 32-bit counter past 2 GiB, which is all that glibc offers before 2.33."""
    return previous + (reading - previous + 2**31) % 2**32 - 2**31


def block_signals() -> None:
    """Keeps signals off the calling thread, so that they reach the threads they reached before."""
    signals = sys.modules.get("_signal")
    if signals is not None and hasattr(signals, "pthread_sigmask"):
        # The numbers from 32 are the thread library's; a fault must still be able to kill.
        faults = {signals.SIGSEGV, signals.SIGBUS, signals.SIGFPE, signals.SIGILL, signals.SIGABRT}
        signals.pthread_sigmask(signals.SIG_BLOCK, set(range(1, 32)) - faults)
