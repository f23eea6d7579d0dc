"""This process's memory, as the system counts it."""

import os
import sys

from .cuda import ctypes as ctypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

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


def block_signals() -> None:
    """Keeps signals off the calling thread, so that they reach the threads they reached before."""
    signals = sys.modules.get("_signal")
    if signals is not None and hasattr(signals, "pthread_sigmask"):
        # The numbers from 32 are the thread library's; a fault must still be able to kill.
        faults = {signals.SIGSEGV, signals.SIGBUS, signals.SIGFPE, signals.SIGILL, signals.SIGABRT}
        signals.pthread_sigmask(signals.SIG_BLOCK, set(range(1, 32)) - faults)
