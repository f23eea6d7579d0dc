"""The machine's NVIDIA cards and who holds their memory, through NVML. It makes no context."""

from dataclasses import dataclass

import psutil
import pynvml

# The first needs driver 510.39. Drivers 430 and 440 have neither.
_PROCESS_LISTS = ("nvmlDeviceGetComputeRunningProcesses", "nvmlDeviceGetComputeRunningProcesses_v2")


class NoCards(Exception):
    """No GPU can be read. The message says why."""


@dataclass(frozen=True)
class Usage:
    used_bytes: int
    by_pid: dict[int, int]  # empty where the driver does not tell, as under Windows and WSL


class Gpu:
    """A card. `total_bytes` is 0 if its memory cannot be read, and `unmeasured` then says why."""

    def __init__(self, index: int) -> None:
        self.index = index
        self._handle = pynvml.nvmlDeviceGetHandleByIndex(index)
        self.name = str(pynvml.nvmlDeviceGetName(self._handle))
        self.total_bytes, self.unmeasured = 0, ""
        if self._is_split():  # the whole card's figures would count other instances as rivals
            self.unmeasured = "it is split into MIG instances"
            return
        try:
            self.total_bytes = int(pynvml.nvmlDeviceGetMemoryInfo(self._handle).total)
        except (pynvml.NVMLError_NotSupported, pynvml.NVMLError_NoPermission):
            self.unmeasured = "the driver does not tell it, as with MIG or unified memory"

    def _is_split(self) -> bool:
        try:
            return bool(pynvml.nvmlDeviceGetMigMode(self._handle)[0])
        except pynvml.NVMLError:
            return False

    def usage(self) -> Usage | None:
        """Reads the card's use. Returns None if it does not answer."""
        if self.unmeasured:
            return None
        try:
            used = int(pynvml.nvmlDeviceGetMemoryInfo(self._handle).used)
        except pynvml.NVMLError:
            return None
        # A driver that does not match the bindings gives scrambled sizes.
        sized = {pid: int(n) for pid, n in self._sizes().items() if n and n <= self.total_bytes}
        return Usage(used, sized)

    def _sizes(self) -> dict[int, int | None]:
        for name in _PROCESS_LISTS:
            try:
                return {int(e.pid): e.usedGpuMemory for e in getattr(pynvml, name)(self._handle)}
            except (
                Exception
            ):  # for a call that the driver lacks, the class varies with the bindings
                continue
        return {}


def open_all() -> list[Gpu]:
    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except (pynvml.NVMLError_LibraryNotFound, pynvml.NVMLError_DriverNotLoaded):
        raise NoCards("no NVIDIA driver") from None
    except pynvml.NVMLError as error:
        raise NoCards(f"the NVIDIA driver says: {error}") from None
    found = []
    for index in range(count):
        try:
            found.append(Gpu(index))
        except (pynvml.NVMLError, UnicodeDecodeError):  # failed, or not this job's to use
            continue
    if not found:
        raise NoCards("the NVIDIA driver shows no GPU")
    return found


def driver() -> tuple[str, tuple[int, int]] | None:
    """Returns the driver's version, and the newest CUDA it supports. Call `open_all` first."""
    try:
        cuda = int(pynvml.nvmlSystemGetCudaDriverVersion())
        return str(pynvml.nvmlSystemGetDriverVersion()), (cuda // 1000, cuda % 1000 // 10)
    except pynvml.NVMLError:
        return None


def process_name(pid: int) -> str:
    """Returns a process's name, or "" for one outside this container."""
    try:
        return psutil.Process(pid).name()
    except (OSError, psutil.Error, ValueError, OverflowError):
        return ""
