"""The memory limits of a process's cgroup and its ancestors, v1 or v2."""

import os
import posixpath

# cgroup v1 writes "no limit" as a number close to 2**63.
_NO_LIMIT = 2**60
_INHERITED_LIMIT = "hierarchical_memory_limit"
# The files of the limit, the usage and the events, and the counts that the kernel drops before it
# kills. Files on tmpfs are not among these.
_V1: "tuple[str, str, str, tuple[str, ...]]" = (
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    "memory.oom_control",
    ("total_inactive_file", "total_active_file"),
)
_V2: "tuple[str, str, str, tuple[str, ...]]" = (
    "memory.max",
    "memory.current",
    "memory.events",
    ("inactive_file", "active_file", "slab_reclaimable"),
)


def _text(*path: str) -> str:
    try:
        with open(os.path.join(*path), errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _number(*path: str) -> "int | None":
    text = _text(*path).strip()
    return int(text) if text.isdigit() else None


def table(*path: str) -> "dict[str, int]":
    """Reads a file of names and numbers."""
    rows = [line.split() for line in _text(*path).splitlines()]
    return {row[0]: int(row[1]) for row in rows if len(row) >= 2 and row[1].isdigit()}


class Cgroups:
    def __init__(self, pid: int, root: str = "/") -> None:
        self._root = root
        self._is_v1, self._groups = _find_groups(root, pid)
        self._limit, self._usage, self._events, self._reclaimable = _V1 if self._is_v1 else _V2

    def rooms(self) -> "list[tuple[int, int]]":
        """Returns each limit at which the kernel kills, with the bytes left until it."""
        limits = [(group, _number(group, self._limit)) for group in self._groups]
        if self._is_v1 and limits:
            # A parent outside the container shows only here. What its other children use does not.
            top = self._groups[-1]
            limits[-1] = top, table(top, "memory.stat").get(_INHERITED_LIMIT, limits[-1][1])
        return self._with_room(limits)

    def throttles(self) -> "list[tuple[int, int]]":
        """Returns the same for each `memory.high`, above which the job crawls but lives."""
        groups = [] if self._is_v1 else self._groups
        return self._with_room([(group, _number(group, "memory.high")) for group in groups])

    def _with_room(self, limits: "list[tuple[str, int | None]]") -> "list[tuple[int, int]]":
        found = []
        for group, limit in limits:
            usage = _number(group, self._usage) if limit is not None and limit < _NO_LIMIT else None
            if limit is not None and usage is not None:
                stat = table(group, "memory.stat")
                reclaimable = sum(stat.get(name, 0) for name in self._reclaimable)
                found.append((limit, max(0, limit - usage + reclaimable)))
        return found

    def oom_kills(self) -> "int | None":
        """Returns the count of out-of-memory kills in this cgroup, or else on the machine."""
        own = [(group, self._events) for group in self._groups[:1]]
        for path in [*own, (self._root, "proc/vmstat")]:
            count = table(*path).get("oom_kill")
            if count is not None:
                return count
        return None


def _find_groups(root: str, pid: int) -> "tuple[bool, list[str]]":
    """Returns whether it is v1, and the process's memory cgroup with its mounted ancestors."""
    memberships = [line.split(":", 2) for line in _text(root, "proc/%d/cgroup" % pid).splitlines()]
    v1 = [path for _, controllers, path in memberships if "memory" in controllers.split(",")]
    v2 = [path for _, controllers, path in memberships if not controllers]
    for line in _text(root, "proc/self/mountinfo").splitlines():
        mount, _, filesystem = line.partition(" - ")
        kind, *_, options = filesystem.split() or ["", ""]
        if v1 and kind == "cgroup" and "memory" in options.split(","):
            return True, _lineage(root, mount, v1[0])
        if v2 and not v1 and kind == "cgroup2":
            return False, _lineage(root, mount, v2[0])
    return False, []


def _lineage(root: str, mount: str, membership: str) -> "list[str]":
    mounted_group, mount_point = (field.replace("\\040", " ") for field in mount.split()[3:5])
    # In a container the mount is the container's own group, under the host's name for it.
    inner = posixpath.relpath(membership, mounted_group).split("/")
    inner = [] if inner[0] in (".", "..") else inner
    top = os.path.join(root, mount_point.lstrip("/"))
    folders = [os.path.join(top, *inner[:depth]) for depth in range(len(inner), -1, -1)]
    return list(filter(os.path.isdir, folders))
