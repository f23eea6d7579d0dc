"""The RAM of a whole process tree and of the shared memory that it made, each page counted once."""

import time

import psutil

from tensormedic.host import processes
from tensormedic.host.processes import Memory
from tensormedic.supervisor.shm_meter import ShmMeter

_EXACT_TIME_SHARE = 0.03
_NOTABLE_SHARED_BYTES = 1024 * 1024


class TreeMeter:
    """Measures a tree. The plain sum is cheap and never too low; the exact one is slow."""

    def __init__(self, shm: ShmMeter) -> None:
        self._shm = shm
        self._tells_sharing = processes.tells_sharing()
        self._overcount = 0
        self._counted: set[int] = set()
        self._next_exact = 0.0

    def bytes(self, members: list[psutil.Process], doubt_from: float, decide_from: float) -> int:
        """Returns the sum: exact now and then above `doubt_from`, always above `decide_from`."""
        made = sum(each.bytes for each in self._shm.blocks([e.pid for e in members]).values())
        sizes = {each: memory for each in members if (memory := processes.memory(each))}
        total, pids = made + sum(e.held_bytes for e in sizes.values()), {e.pid for e in sizes}
        may_overlap = len(sizes) > 1 or any(map(self._may_map_shared, sizes.values()))
        if not may_overlap or total < doubt_from:
            self._overcount, self._counted = 0, set()
            return total
        began = time.monotonic()
        is_stale = pids != self._counted or began >= self._next_exact
        if is_stale or total - self._overcount >= decide_from:
            self._overcount, self._counted = total - made - self._exact(sizes), pids
            self._next_exact = began + (time.monotonic() - began) / _EXACT_TIME_SHARE
        return total - self._overcount

    def _may_map_shared(self, memory: Memory) -> bool:
        maps_some = memory.shared_bytes >= _NOTABLE_SHARED_BYTES or not self._tells_sharing
        return maps_some and self._shm.is_in_use()

    def _exact(self, sizes: dict[psutil.Process, Memory]) -> int:
        parts = [self._own_bytes(each, memory) for each, memory in sizes.items()]
        if self._tells_sharing or len(parts) == 1:
            return sum(parts)
        # Each part is a whole resident size. But the sandbox's total counts a page once.
        left = processes.sandbox_bytes_without_others({each.pid for each in sizes})
        return max(*parts, min(sum(parts), left))

    def _own_bytes(self, process: psutil.Process, memory: Memory) -> int:
        apart = self._shm.mapped_apart_bytes(process.pid) if self._may_map_shared(memory) else 0
        size = min(memory.held_bytes, processes.proportional_bytes(process, memory.held_bytes))
        if apart:  # it may have mapped more meanwhile
            apart = max(apart, self._shm.mapped_apart_bytes(process.pid))
        return max(0, size - apart)
