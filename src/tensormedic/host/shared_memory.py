"""What Linux tells of the shared memory that a process has open, has mapped or has made."""

import contextlib
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

FOLDER = "/dev/shm"
Key = tuple[int, int]  # a device and an inode; for a System V segment, 0 and its id

_DELETED, _MEMFD, _SYSTEM_V = " (deleted)", "/memfd:", "/SYSV"
_MAPPING = re.compile(
    r"\n[0-9a-f]+-\w+ .([-w]).([sp]) \w+ (\w+):(\w+) (\d+) +(/(?:dev/shm/|memfd:|SYSV).*)"
    r"(?:\n(?:[A-Z].*\n)*?Pss: +(\d+).*\n(?:[A-Z].*\n)*?Anonymous: +(\d+))?"
)


class Block(NamedTuple):
    """A file or a segment, with the RAM that it takes."""

    key: Key
    bytes: int
    name: str
    pid: int  # of its maker; 0 if that is not known


class Mapping(NamedTuple):
    key: Key
    is_writable: bool
    is_named: bool  # it is a file that /dev/shm still lists
    proportional_bytes: int


def key_of(status: os.stat_result) -> Key:
    return status.st_dev, status.st_ino


def bytes_of(status: os.stat_result) -> int:
    """Returns what a file takes, which is less than its size while it has holes."""
    return int(getattr(status, "st_blocks", 0)) * 512


def _read(path: str) -> str:
    try:
        return Path(path).read_bytes().decode("utf-8", "replace")
    except OSError:  # the process has ended
        return ""


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def folder_usage() -> tuple[int, int] | None:
    """Returns the bytes that are used in /dev/shm, and those that are free."""
    try:
        return shutil.disk_usage(FOLDER)[1:]
    except OSError:
        return None


def all_pids() -> set[int]:
    return {int(name) for name in _names("/proc") if name.isdigit()}


def parent_of(pid: int) -> int:
    fields = _read(f"/proc/{pid}/stat").rpartition(")")[2].split()
    return int(fields[1]) if fields else 0


def open_for_writing(pid: int) -> Iterator[Block]:
    """Yields the shared memory that a process can write to through a descriptor."""
    for number in _names(f"/proc/{pid}/fd"):
        link = f"/proc/{pid}/fd/{number}"
        try:
            name = os.readlink(link)
            if not name.startswith((FOLDER + "/", _MEMFD)):
                continue
            mode, status = os.lstat(link).st_mode, os.stat(link)
        except OSError:  # closed meanwhile
            continue
        if mode & stat.S_IWUSR:
            yield Block(key_of(status), bytes_of(status), name, pid)


def unnamed(pids: Iterable[int]) -> list[Block]:
    """Returns what lives only while the processes keep it open: memfds and deleted files."""
    return [each for pid in pids for each in open_for_writing(pid) if each.name.endswith(_DELETED)]


def mappings(pid: int, sized: bool = False) -> Iterator[Mapping]:
    """Yields a process's mappings of shared memory. Their sizes cost a walk of all its pages."""
    text = "\n" + _read(f"/proc/{pid}/{'smaps' if sized else 'maps'}")
    for write, sharing, major, minor, inode, name, pss, own in _MAPPING.findall(text):
        device = 0 if name.startswith(_SYSTEM_V) else _device(int(major, 16), int(minor, 16))
        kib = max(0, int(pss or 0) - (int(own or 0) if sharing == "p" else 0))
        is_named = not name.endswith(_DELETED)
        yield Mapping((device, int(inode)), write + sharing == "ws", is_named, kib * 1024)


def _device(major: int, minor: int) -> int:
    return int(vars(os)["makedev"](major, minor))


def system_v_segments() -> list[Block]:
    rows = [line.split() for line in _read("/proc/sysvipc/shm").splitlines()]
    segments = [dict(zip(rows[0], row, strict=False)) for row in rows[1:]]
    return [
        Block((0, int(e["shmid"])), int(e["rss"]) + int(e["swap"]), _SYSTEM_V, int(e["cpid"]))
        for e in segments
        if "swap" in e
    ]


def written_bytes(pid: int) -> int:
    """Returns what a process has written, but not to a disk: to files in RAM, pipes and sockets."""
    with contextlib.suppress(KeyError, ValueError):
        counts = dict(line.split(": ") for line in _read(f"/proc/{pid}/io").splitlines())
        return int(counts["wchar"]) - int(counts["write_bytes"])
    return 0
