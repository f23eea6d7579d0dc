"""Reads TensorFlow's GPU allocators, once the program itself has started them."""

import os
import stat

from ....shared import cuda, wire
from ....shared.nvml import Nvml
from ... import faults
from .. import framework

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ....shared.wire import Journal

    Pool = tuple[int, "int | None"]  # its limit (0 if unknown), and its card's CUDA ordinal

_STEP_READINGS = 6
_MAX_SESSIONS_ASKED = 3


def _stderr_pipe() -> "str | None":
    try:
        found = os.fstat(2)
    except OSError as error:
        faults.raise_if_foreign(error)
        return None
    return "%d:%d" % (found.st_dev, found.st_ino) if stat.S_ISFIFO(found.st_mode) else None


_FIRST_STDERR_PIPE = _stderr_pipe()


def _is_safe_to_read() -> bool:
    """Returns False if a thread of this process may be draining stderr, as in a notebook.

    A dump is written under the allocator's lock, and a reading waits for it with the GIL held.
    """
    filtered = os.environ.get(wire.FILTERED_STDERR_VARIABLE)
    return _stderr_pipe() in (None, _FIRST_STDERR_PIPE, filtered)


class GpuMeter:
    """Reads the pools. A forked child gets an idle one, since CUDA does not survive a fork."""

    def __init__(self, journal: "Journal") -> None:
        self._journal = journal
        self.pools: "list[Pool]" = []
        self._described = False
        self._sessions_asked = 0
        self._read_device: "Callable[[int], list[int]] | None" = None
        self._lowest: "list[list[int]] | None" = None
        self.readings_wanted = 0

    @property
    def is_blind(self) -> bool:
        """Whether the job is on the GPU with no figure for it, as before TensorFlow 2.4."""
        return bool(self.pools) and self._read_device is None

    def context_started(self, context: "Any") -> None:
        if not cuda.devices():
            return
        if not self.pools:
            self._found(_context_limits(context), context.config)
        if self.pools and self._read_device is None:
            self._read_device = _reader(context)

    def session_ran(self, session: "Any") -> None:
        if self.pools or self._sessions_asked >= _MAX_SESSIONS_ASKED:
            return
        self._sessions_asked += 1
        devices = None if session._target else cuda.devices()
        if not devices:
            return
        if "context" in framework.names_in("client.session"):
            listed = [each for each in session.list_devices() if each.device_type == "GPU"]
            self._found([each.memory_limit_bytes for each in listed], session._config)
        else:  # before 1.14 a listing can print a warning of SWIG's, and gives no sizes
            ordinals = _ordinals(getattr(session._config, "gpu_options", None))
            self.pools = [(0, ordinal) for ordinal in ordinals]

    def _found(self, limits: "list[int]", config: "Any") -> None:
        ordinals = _ordinals(getattr(config, "gpu_options", None))
        known = len(ordinals) == len(limits)
        self.pools = [(size, ordinals[i] if known else None) for i, size in enumerate(limits)]

    def now(self) -> "list[list[int]] | None":
        """Returns each device's bytes in use and their peak."""
        read = self._read_device
        if read is None or not _is_safe_to_read():
            return None
        try:
            return [read(index) for index in range(len(self.pools))]
        except Exception as error:  # an allocator that keeps no statistics
            faults.raise_if_foreign(error)
            self._read_device = None
            return None

    def read_at_step(self) -> None:
        """Takes a reading between steps. The activations are gone then, so it is the floor."""
        self.readings_wanted -= 1
        reading, lowest = self.now(), self._lowest
        if reading is not None:
            self._lowest = reading if lowest is None else list(map(min, lowest, reading))

    def in_use(self) -> int:
        return sum(each[0] for each in self.now() or ())

    def sample(self) -> "list[list[int]] | None":
        """Returns the same as `now`, with the lowest use since the last sample."""
        if self.pools and not self._described:
            self._described = True
            self._describe()
        reading, lowest, self._lowest = self.now(), self._lowest, None
        self.readings_wanted = _STEP_READINGS if reading else 0
        if reading is None or lowest is None:
            return reading
        return [[min(now[0], low[0]), now[1]] for now, low in zip(reading, lowest)]

    def _describe(self) -> None:
        devices = cuda.devices() or []
        with Nvml() as nvml:
            cards = dict(enumerate(nvml.card_on(each.bus) for each in devices))
        found = [(size, None if n is None else cards.get(n)) for size, n in self.pools]
        pools = [{"bytes": size, "card": card and card.index} for size, card in found]
        self._journal.add("gpu-pools", pools=pools)


def _reader(context: "Any") -> "Callable[[int], list[int]] | None":
    """Returns a function that reads a device. It never resets the peak, which the user may read."""
    if hasattr(context, "get_memory_info"):

        def read(index: int) -> "list[int]":
            info = _running_context().get_memory_info("GPU:%d" % index)
            return [info["current"], info["peak"]]

        return read
    if hasattr(context, "get_total_memory_usage"):  # 2.4
        return lambda index: [_running_context().get_total_memory_usage("GPU:%d" % index)] * 2
    return None


def in_use_by_eager_context() -> "int | None":
    """Returns the bytes in use, or None if no context tells. Call it on the user's thread."""
    context = _running_context()
    read = _reader(context) if context is not None and context.num_gpus() else None
    try:
        return read and sum(read(index)[0] for index in range(context.num_gpus()))
    except Exception as error:  # an allocator that keeps no statistics
        faults.raise_if_foreign(error)
        return None


def peaks() -> "list[int]":
    """Returns each pool's peak, where TensorFlow tells it. Call it on the user's thread."""
    context = _running_context()
    if not hasattr(context, "get_memory_info"):
        return []
    return [context.get_memory_info("GPU:%d" % each)["peak"] for each in range(context.num_gpus())]


def forget_peaks() -> None:
    """Resets the peaks. It is only for a trial, since the user's code may read them."""
    context = _running_context()
    for index in range(context.num_gpus()) if hasattr(context, "reset_memory_stats") else ():
        context.reset_memory_stats("GPU:%d" % index)


def _running_context() -> "Any":
    context = framework.eager_context()
    return context if framework.is_running(context) else None


def _context_limits(context: "Any") -> "list[int]":
    """Returns each pool's limit. The eager API gives names only, so this asks its C API."""
    names = framework.names_in("eager.context")
    eager = names.get("pywrap_tfe") or names["pywrap_tensorflow"]
    sizer = framework.names_in("client.pywrap_tf_session").get("TF_DeviceListMemoryBytes")
    listing = eager.TFE_ContextListDevices(context._context_handle)
    try:
        found = [
            (eager.TF_DeviceListName(listing, index).rpartition("/")[0], index)
            for index in range(eager.TF_DeviceListCount(listing))
            if eager.TF_DeviceListType(listing, index) == "GPU"
        ]
        own_task = eager.TF_DeviceListName(listing, 0).rpartition("/")[0]
        size_of = sizer or eager.TF_DeviceListMemoryBytes
        return [size_of(listing, index) for task, index in found if task == own_task]
    finally:
        eager.TF_DeleteDeviceList(listing)


def _ordinals(options: "Any") -> "list[int]":
    """Returns the CUDA ordinal behind each of TensorFlow's GPUs."""
    ordinals = [index for index, each in enumerate(cuda.devices() or ()) if each.has_context]
    if options is None:
        return ordinals
    listed = options.visible_device_list.split(",")
    ordinals = [int(each) for each in listed] if all(map(str.isdigit, listed)) else ordinals
    split_cards = framework.virtual_devices(options)
    parts = [len(card.memory_limit_mb) or 1 for card in split_cards] or [1] * len(ordinals)
    return [ordinal for ordinal, count in zip(ordinals, parts) for _ in range(count)]
