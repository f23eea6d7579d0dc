"""The memory limit that really binds the job, how far away it is, and the kernel's kill count."""

from dataclasses import dataclass
from pathlib import Path

import psutil

from tensormedic.runtime.shared.cgroups import Cgroups


@dataclass(frozen=True)
class Room:
    limit_bytes: int
    source: str
    headroom_bytes: int


class Limits:
    """The memory limits of a process: those of its cgroups, and the machine's RAM."""

    def __init__(self, pid: int, root: Path = Path("/")) -> None:
        self._cgroups = Cgroups(pid, str(root))

    def _rooms(self) -> list[Room]:
        machine = psutil.virtual_memory()
        groups = [Room(limit, "cgroup", left) for limit, left in self._cgroups.rooms()]
        groups += [Room(limit, "cgroup-high", left) for limit, left in self._cgroups.throttles()]
        return [Room(machine.total, "machine", machine.available), *groups]

    def room(self) -> Room:
        """Returns the limit that is nearest."""
        return min(self._rooms(), key=lambda room: room.headroom_bytes)

    def smallest_bytes(self) -> int:
        return min(room.limit_bytes for room in self._rooms())

    def oom_kills(self) -> int | None:
        return self._cgroups.oom_kills()
