"""Asks the CUDA driver about its devices. No call here makes a context.

As a script, it starts the driver and prints them. That takes a process of its own, because
starting the driver fixes which cards are visible, and breaks CUDA in forked children.
"""

import os
import sys

try:
    import ctypes as ctypes
except ImportError:  # a Python built without libffi
    ctypes = None  # type: ignore[assignment]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"


def load(only_if_loaded: bool) -> "Any":
    """Returns the driver's library, or None."""
    if ctypes is None:
        return None
    try:
        if sys.platform == "win32":
            absent = only_if_loaded and not ctypes.WinDLL("kernel32").GetModuleHandleW(_LIBRARY)
            return None if absent else ctypes.WinDLL(_LIBRARY)
        return ctypes.CDLL(_LIBRARY, mode=os.RTLD_NOLOAD if only_if_loaded else 0)
    except OSError as error:
        if isinstance(error, TimeoutError):  # a signal handler's
            raise
        return None


class Device:
    def __init__(self, bus: str, total_bytes: int, has_context: bool) -> None:
        self.bus = bus
        self.total_bytes = total_bytes
        self.has_context = has_context


def devices() -> "list[Device] | None":
    """Lists this process's devices by CUDA ordinal, or None until the driver has been started."""
    driver = load(only_if_loaded=True)
    if driver is None:
        return None
    count, handle, flags, active = (ctypes.c_int() for _ in range(4))
    if driver.cuDeviceGetCount(ctypes.byref(count)):
        return None
    found = []
    for ordinal in range(count.value):
        bus, total = ctypes.create_string_buffer(32), ctypes.c_size_t()
        driver.cuDeviceGet(ctypes.byref(handle), ordinal)
        driver.cuDeviceGetPCIBusId(bus, len(bus), handle)
        driver.cuDeviceTotalMem_v2(ctypes.byref(total), handle)
        driver.cuDevicePrimaryCtxGetState(handle, ctypes.byref(flags), ctypes.byref(active))
        found.append(Device(bus.value.decode("ascii", "replace"), total.value, bool(active.value)))
    return found


def _print_devices() -> None:
    driver = load(only_if_loaded=False)
    if driver is not None and not driver.cuInit(0):
        for device in devices() or ():
            print(device.bus, device.total_bytes)


if __name__ == "__main__":
    _print_devices()
