"""The shared memory that the job has made. It stays in RAM whether or not a process maps it."""

import contextlib
import selectors
import sys
import threading
import time

from tensormedic.host import processes, shared_memory
from tensormedic.host.shared_memory import Block, Key
from tensormedic.supervisor.shm_files import ShmFiles

# Files can come by the thousand, so we may spend this much of the time, and less while their sum
# does not grow. Up to the last figure can be saved up.
_TIME_SHARE, _LEVEL_TIME_SHARE, _SAVED_S = 0.05, 0.003, 0.02
_GROWING_FOR_S, _HIGH_LASTS_S = 3.0, 60.0
_NOTABLE_BYTES, _STALE_S = 256 * 1024, 2.0


class ShmMeter:
    """Measures files in /dev/shm, memfds and System V segments. Only Linux has any."""

    def __init__(self, pid: int, older: set[str]) -> None:
        self._blocks: dict[Key, Block] = {}
        self._undecided: set[Key | None] = set()
        self._pids: set[int] = set()
        self._lock = threading.Lock()
        self._machine_bytes = self._highest_bytes = 0
        self._measured = self._highest_since = self._grew = time.monotonic()
        self._cost_s = 0.0
        self._files: ShmFiles | None = None
        if sys.platform == "linux":
            with contextlib.suppress(OSError):
                self._files = ShmFiles(pid, older)
                threading.Thread(target=self._follow, args=(self._files,), daemon=True).start()

    def add_process(self, pid: int) -> None:
        """Takes in the job's first process after a restart. What the last one left still counts."""
        if self._files:
            with self._lock:
                self._files.add_process(pid)

    def _share(self) -> float:
        return _TIME_SHARE if time.monotonic() - self._grew < _GROWING_FOR_S else _LEVEL_TIME_SHARE

    def _follow(self, files: ShmFiles) -> None:
        saved_s, last, cpu_s = _SAVED_S, time.monotonic(), time.thread_time()
        waiter = selectors.DefaultSelector()
        waiter.register(files.notices.descriptor, selectors.EVENT_READ)
        while True:
            if not files.has_news:
                waiter.select()
            with self._lock:
                files.look()
            now, spent_s = time.monotonic(), time.thread_time() - cpu_s
            saved_s = min(_SAVED_S, saved_s + (now - last) * self._share()) - spent_s
            last, cpu_s = now, cpu_s + spent_s
            if saved_s < 0:
                # A late look finds little, so we save up for many prompt ones.
                time.sleep(min(_STALE_S, (_SAVED_S - saved_s) / self._share()))

    def blocks(self, pids: list[int]) -> dict[Key, Block]:
        """Returns what the job has made. `pids` are its living processes."""
        now, machine_bytes = time.monotonic(), processes.machine_shared_bytes()
        self._pids.update(pids)
        if machine_bytes > self._highest_bytes + _NOTABLE_BYTES:
            self._highest_bytes, self._highest_since, self._grew = machine_bytes, now, now
        elif now - self._highest_since > _HIGH_LASTS_S:  # it may have been another program's
            self._highest_bytes, self._highest_since = machine_bytes, now
        has_changed = abs(machine_bytes - self._machine_bytes) > _NOTABLE_BYTES
        is_stale = machine_bytes > 0 and now - self._measured > _STALE_S
        if (has_changed or is_stale) and now - self._measured >= self._cost_s / self._share():
            cpu_s = time.thread_time()
            self._measure(pids)
            self._machine_bytes, self._measured = machine_bytes, now
            self._cost_s = time.thread_time() - cpu_s
        return self._blocks

    def _measure(self, pids: list[int]) -> None:
        segments = shared_memory.system_v_segments()
        found = [each for each in segments if each.pid in self._pids] + shared_memory.unnamed(pids)
        if self._files:
            with self._lock:
                found += self._files.of_the_job()
                self._undecided = self._files.undecided()
        self._blocks = {each.key: each for each in found}

    def is_in_use(self) -> bool:
        """Returns whether there is anything for `mapped_apart_bytes` to find, which is slow."""
        usage = shared_memory.folder_usage()
        return bool(self._blocks) or (usage is not None and usage[0] > _NOTABLE_BYTES)

    def mapped_apart_bytes(self, pid: int) -> int:
        """Returns a process's share of what `blocks` has counted, and of other programs' files."""
        return sum(
            each.proportional_bytes
            for each in shared_memory.mappings(pid, sized=True)
            if each.key in self._blocks
            or (self._files and each.is_named and each.key not in self._undecided)
        )
