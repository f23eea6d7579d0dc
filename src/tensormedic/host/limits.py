"""The memory limit that really binds the job, how far away it is, and the kernel's kill count."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import psutil

# cgroup v1 writes "no limit" as a number close to 2**63.
_NO_LIMIT = 2**60


@dataclass(frozen=True)
class Room:
    limit_bytes: int
    source: str
    headroom_bytes: int


@dataclass(frozen=True)
class _Files:
    limit: str
    usage: str
    events: str
    reclaimable: tuple[str, str]


_V1 = _Files(
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    "memory.oom_control",
    ("total_inactive_file", "total_active_file"),
)
_V2 = _Files("memory.max", "memory.current", "memory.events", ("inactive_file", "active_file"))


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _number(path: Path) -> int | None:
    text = _text(path).strip()
    return int(text) if text.isdigit() else None


def _table(path: Path) -> dict[str, int]:
    rows = [line.split() for line in _text(path).splitlines()]
    return {row[0]: int(row[1]) for row in rows if len(row) == 2 and row[1].isdigit()}


class Limits:
    """Reads a process's cgroup and its ancestors. Without any, the machine is the limit."""

    def __init__(self, pid: int, root: Path = Path("/")) -> None:
        self._root = root
        self._files, self._groups = _find_groups(root, pid)

    def room(self) -> Room:
        machine = psutil.virtual_memory()
        rooms = [Room(machine.total, "machine", machine.available)]
        for group in self._groups:
            limit, usage = _number(group / self._files.limit), _number(group / self._files.usage)
            if limit is not None and usage is not None and limit < _NO_LIMIT:
                # The kernel drops cached files before it kills. Files on tmpfs are not among these.
                stat = _table(group / "memory.stat")
                cached = sum(stat.get(name, 0) for name in self._files.reclaimable)
                rooms.append(Room(limit, "cgroup", max(0, limit - usage + cached)))
        return min(rooms, key=lambda room: room.headroom_bytes)

    def oom_kills(self) -> int | None:
        """Processes of this cgroup, else of the machine, that the kernel killed for memory."""
        own = [group / self._files.events for group in self._groups[:1]]
        for path in [*own, self._root / "proc/vmstat"]:
            count = _table(path).get("oom_kill")
            if count is not None:
                return count
        return None


def _find_groups(root: Path, pid: int) -> tuple[_Files, list[Path]]:
    """The process's memory cgroup, then each ancestor that is mounted."""
    memberships = [line.split(":", 2) for line in _text(root / f"proc/{pid}/cgroup").splitlines()]
    v1 = [path for _, controllers, path in memberships if "memory" in controllers.split(",")]
    v2 = [path for _, controllers, path in memberships if not controllers]
    for line in _text(root / "proc/self/mountinfo").splitlines():
        mount, _, filesystem = line.partition(" - ")
        kind, *_, options = filesystem.split() or ["", ""]
        if v1 and kind == "cgroup" and "memory" in options.split(","):
            return _V1, _lineage(root, mount, v1[0])
        if v2 and not v1 and kind == "cgroup2":
            return _V2, _lineage(root, mount, v2[0])
    return _V2, []


def _lineage(root: Path, mount: str, membership: str) -> list[Path]:
    mounted_group, mount_point = (field.replace("\\040", " ") for field in mount.split()[3:5])
    top = root / mount_point.lstrip("/")
    group = PurePosixPath(membership)
    # In a container the mount is the container's own group, under the host's name for it.
    inner = (
        group.relative_to(mounted_group) if group.is_relative_to(mounted_group) else PurePosixPath()
    )
    return [top / part for part in (inner, *inner.parents) if (top / part).is_dir()]
