"""Records the shared memory that the job has made, whenever it has changed."""

import time
from collections import Counter

from tensormedic.host import shared_memory
from tensormedic.host.shared_memory import Block, Key
from tensormedic.runtime.shared.cadence import Cadence
from tensormedic.runtime.store.writer import RunWriter
from tensormedic.supervisor.shm_meter import ShmMeter

_NOTABLE_BYTES = 256 * 1024
_TIME_SHARE = 0.02


class ShmSampler:
    def __init__(self, writer: RunWriter, meter: ShmMeter) -> None:
        self._writer, self._meter = writer, meter
        self._cadence = Cadence(time.monotonic())
        self._recorded, self._next_record = (0, 0), 0.0

    def sample(self, counted: dict[int, int], now: float) -> None:
        """`counted` has, by pid, the shared memory that the process's own records include."""
        blocks = self._meter.blocks(list(counted))
        size = sum(each.bytes for each in blocks.values())
        state = size, min(size, sum(counted.values()))
        change = max(abs(new - old) for new, old in zip(state, self._recorded, strict=True))
        if change < _NOTABLE_BYTES or now < self._next_record:
            return
        if self._cadence.is_due(now, size):
            cpu_s, self._recorded = time.thread_time(), state
            self._write(blocks, size, size - _counted_already(blocks, counted))
            self._next_record = now + (time.thread_time() - cpu_s) / _TIME_SHARE

    def _write(self, blocks: dict[Key, Block], size: int, apart: int) -> None:
        by_name: Counter[str] = Counter()
        for block in blocks.values():
            by_name[block.name] += block.bytes
        name = max(by_name, key=by_name.__getitem__, default="")
        pid = max((each.pid for each in blocks.values() if each.name == name), default=0)
        _, free = shared_memory.folder_usage() or (0, None)
        self._writer.add(
            "shm", bytes=size, apart=apart, count=len(blocks), name=name, pid=pid, free=free
        )


def _counted_already(blocks: dict[Key, Block], counted: dict[int, int]) -> int:
    mappers = [pid for pid, size in counted.items() if size >= _NOTABLE_BYTES]
    mapped = {each.key for pid in mappers for each in shared_memory.mappings(pid)}
    return min(sum(counted.values()), sum(blocks[key].bytes for key in mapped & blocks.keys()))
