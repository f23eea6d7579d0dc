"""Reads the memory of a process of the job, without stopping it."""

import ctypes
import os
import sys

_PROCESS_VM_READ = 0x10


class ForeignMemory:
    """Raises OSError where the system forbids it, as macOS does, or at an address with nothing."""

    def __init__(self, pid: int) -> None:
        if sys.platform == "win32":
            if hasattr(ctypes.WinDLL("ntdll"), "wine_get_version"):
                raise OSError("Wine stops a thread to read its memory, and may leave it stopped")
            self._kernel = ctypes.WinDLL("kernel32")
            self._kernel.OpenProcess.restype = ctypes.c_void_p
            self._handle = ctypes.c_void_p(self._kernel.OpenProcess(_PROCESS_VM_READ, False, pid))
        else:
            self._descriptor = os.open(f"/proc/{pid}/mem", os.O_RDONLY)

    def read(self, address: int, size: int) -> bytes:
        if sys.platform == "win32":
            block = ctypes.create_string_buffer(size)
            span = ctypes.c_void_p(address), block, ctypes.c_size_t(size)
            found = block.raw if self._kernel.ReadProcessMemory(self._handle, *span, None) else b""
        else:
            found = os.pread(self._descriptor, size, address) if 0 < address < 2**63 else b""
        if len(found) < size:
            raise OSError("nothing is at that address")
        return found

    def close(self) -> None:
        if sys.platform == "win32":
            self._kernel.CloseHandle(self._handle)
        else:
            os.close(self._descriptor)
