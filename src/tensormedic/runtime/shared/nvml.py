"""The cards as nvidia-smi lists them. NVML ignores CUDA_VISIBLE_DEVICES and makes no context."""

import os
import sys

from .cuda import ctypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Card:
    """A GPU. `entry` names it in CUDA_VISIBLE_DEVICES, and `index` in nvidia-smi.

    Its sizes are 0 where NVML does not tell them, as with unified memory or in a MIG container.
    """

    def __init__(
        self, entry: str, index: int, uuid: str, name: str, total_bytes: int, free_bytes: int
    ) -> None:
        self.entry = entry
        self.index = index
        self.uuid = uuid
        self.name = name
        self.total_bytes = total_bytes
        self.free_bytes = free_bytes


def _load() -> "Any":
    names = ["libnvidia-ml.so.1"]
    if sys.platform == "win32":
        programs = os.environ.get("PROGRAMFILES", r"C:\Program Files")
        names = ["nvml.dll", os.path.join(programs, "NVIDIA Corporation", "NVSMI", "nvml.dll")]
    for name in names if ctypes is not None else ():
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    return None


class Nvml:
    """An open NVML. `cards` is None if the library is missing, and empty if there is no card."""

    def __init__(self) -> None:
        self._library = _load()
        self._is_open = self._library is not None and not self._library.nvmlInit_v2()
        self.cards: "list[Card] | None" = None if self._library is None else []
        count = ctypes.c_uint() if self._is_open else None
        if count is not None and not self._library.nvmlDeviceGetCount_v2(ctypes.byref(count)):
            self.cards = [card for card in map(self._card, range(count.value)) if card]

    def _card(self, index: int) -> "Card | None":
        """Reads a card. Returns None if it has failed, or if this job may not use it."""
        handle, memory = ctypes.c_void_p(), (ctypes.c_uint64 * 3)()
        uuid, name = ctypes.create_string_buffer(96), ctypes.create_string_buffer(96)
        if self._library.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(handle)):
            return None
        if self._library.nvmlDeviceGetUUID(handle, uuid, len(uuid)):
            return None
        self._library.nvmlDeviceGetName(handle, name, len(name))
        has_failed = self._library.nvmlDeviceGetMemoryInfo(handle, memory)
        total, free = (0, 0) if has_failed else memory[:2]
        known_as, model = (text.value.decode("ascii", "replace") for text in (uuid, name))
        # CUDA documents only UUIDs with this prefix, which a Jetson's lacks.
        entry = known_as if known_as.startswith("GPU-") else str(index)
        return Card(entry, index, known_as, model, total, free)

    def card_on(self, bus: str) -> "Card | None":
        if not self._is_open:
            return None
        handle, index = ctypes.c_void_p(), ctypes.c_uint()
        find = self._library.nvmlDeviceGetHandleByPciBusId_v2
        if find(bus.encode(), ctypes.byref(handle)):
            return None
        if self._library.nvmlDeviceGetIndex(handle, ctypes.byref(index)):
            return None
        return self._card(index.value)

    def __enter__(self) -> "Nvml":
        return self

    def __exit__(self, *error: object) -> None:
        if self._is_open:
            self._library.nvmlShutdown()
