"""Tells which files in /dev/shm the job made.

Linux does not record who made a file. So as one is made, or first changed, we look for it among
what the job has open. A file that is closed by then is judged by those that are named like it.
In doubt it is not the job's, since a job must never be stopped for another's memory.
"""

import contextlib
import os
import re
import stat
from dataclasses import dataclass
from typing import Literal

from tensormedic.host import inotify, shared_memory
from tensormedic.host.shared_memory import Block, Key

_Place = tuple[int, str]  # a folder's number, and a name in it
_VARYING = re.compile(r"[0-9a-f]{6,}|\d+|(?<=^tmp)\w{8}")
_MOST_FOLDERS = 1000
# Among files that are named alike, each that is surely the job's vouches for this many more.
_VOUCHED = 10
# Not if others made this many for each. A file can seem another's just as the job closes it.
_FOREIGN_SHARE = 0.1
# The job has written a file if it wrote as many bytes in that moment, give or take this part.
_WRITTEN_SLACK = 0.1


@dataclass(eq=False)
class _File:
    pattern: str
    key: Key | None = None
    maker: Literal["job", "other", "unknown"] = "unknown"
    pid: int = 0
    is_open: bool = True
    closings: int = 0
    bytes: int = 0
    older_bytes: int | None = 0  # what it held before the job; None until that is read
    written_bytes: int = 0  # growth that matched what the job wrote

    def note_size(self, status: os.stat_result) -> int:
        """Returns how much it grew."""
        size, before = shared_memory.bytes_of(status), self.bytes
        self.older_bytes = size if self.older_bytes is None else min(self.older_bytes, size)
        self.key, self.bytes = shared_memory.key_of(status), size - self.older_bytes
        return self.bytes - before


class _Job:
    """The job's pids. A child that writes one file may live for only a moment."""

    def __init__(self) -> None:
        self.pids: set[int] = set()
        self.others: set[int] = set()

    def refresh(self) -> None:
        living = shared_memory.all_pids()
        self.pids &= living
        self.others &= living
        new = {pid: shared_memory.parent_of(pid) for pid in living - self.pids - self.others}
        while children := {pid for pid, parent in new.items() if parent in self.pids} - self.pids:
            self.pids |= children
        self.others = living - self.pids


class ShmFiles:
    """Follows the files under `folder`. `older` names those that were there before the job."""

    def __init__(self, pid: int, older: set[str], folder: str = shared_memory.FOLDER) -> None:
        self.notices = inotify.Inotify()
        self._job = _Job()
        self._folders: dict[int, str] = {}
        self._files: dict[_Place, _File] = {}
        self._moving: dict[int, _File] = {}
        self._changed: set[_File] = set()
        self._places: dict[_File, _Place] = {}
        self._written: dict[int, int] = {}
        self._mixed: set[str] = set()  # patterns by which the job and others both name files
        self.add_process(pid)
        self._enter(folder, older)
        self.look(is_late=True)

    def add_process(self, pid: int) -> None:
        self._job.pids.add(pid)
        self._job.others.clear()

    def _enter(self, folder: str, older: set[str] | None) -> None:
        """Watches a folder, and takes what is in it as new. With None, all of it is older."""
        number = self.notices.watch(folder) if len(self._folders) < _MOST_FOLDERS else None
        if number is None:
            return
        if number in self._folders:  # it was moved
            older = None
        self._folders[number] = folder
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                is_new = older is not None and entry.name not in older
                if entry.is_dir(follow_symlinks=False):
                    self._enter(entry.path, set() if is_new else None)
                elif is_new:
                    self._put((number, entry.name), _File(_pattern(entry.path), is_open=False))

    def _put(self, place: _Place, file: _File) -> None:
        self._take(place)
        self._files[place], self._places[file] = file, place
        self._changed.add(file)

    def _take(self, place: _Place) -> _File | None:
        if file := self._files.pop(place, None):
            del self._places[file]
            self._changed.discard(file)
        return file

    def _path(self, place: _Place) -> str:
        return os.path.join(self._folders[place[0]], place[1])

    def _note(self, event: inotify.Event) -> None:
        place, mask = (event.folder, event.name), event.mask
        if event.folder not in self._folders:  # the queue has overflowed
            return
        if not event.name:  # the folder is gone
            del self._folders[event.folder]
            for each in [each for each in self._files if each[0] == event.folder]:
                self._take(each)
        elif mask & inotify.IS_FOLDER:
            if mask & (inotify.CREATE | inotify.MOVED_TO):
                self._enter(self._path(place), set() if mask & inotify.CREATE else None)
        elif mask & (inotify.DELETE | inotify.MOVED_FROM):
            file = self._take(place)
            self._moving = {event.cookie: file} if file and event.cookie else self._moving
        elif mask & inotify.MOVED_TO:
            self._take(place)
            if file := self._moving.pop(event.cookie, None):
                self._put(place, file)
        elif file := self._files.get(place):
            file.is_open = not mask & inotify.CLOSE_WRITE
            file.closings += not file.is_open
            self._changed.add(file)
        elif not mask & inotify.CLOSE_WRITE:
            older_bytes = 0 if mask & inotify.CREATE else None
            self._put(place, _File(_pattern(self._path(place)), older_bytes=older_bytes))

    def _read_notices(self) -> None:
        for event in self.notices.read():
            self._note(event)

    def _measure(self, file: _File) -> int:
        """Returns how much it grew."""
        with contextlib.suppress(OSError):
            status = os.lstat(self._path(self._places[file]))
            return file.note_size(status) if stat.S_ISREG(status.st_mode) else 0
        file.bytes = 0
        return 0

    @property
    def has_news(self) -> bool:
        return bool(self._changed)

    def look(self, is_late: bool = False) -> None:
        """Finds the makers of the files that have changed. The sooner it is called, the surer."""
        self._read_notices()
        doubtful = [each for each in self._changed if each.maker == "unknown"]
        self._changed = set()
        if not doubtful:
            return
        held = self._held_by(self._job.pids)
        growths = {each: self._measure(each) for each in doubtful}
        # Such a file cannot be vouched for, so it is not worth the time to prove it another's.
        doubtful = [e for e in doubtful if e.key in held or e.pattern not in self._mixed]
        if any(each.key not in held for each in doubtful):
            self._job.refresh()
            held |= self._held_by(self._job.pids)
        if any(each.key not in held and (each.is_open or is_late) for each in doubtful):
            for pid in self._job.pids:  # C code closes a file once it is mapped
                held |= {e.key: pid for e in shared_memory.mappings(pid) if e.is_writable}
        # After a while, the job may have opened what another program made.
        shared = self._held_by(self._job.others) if is_late else {}
        closings = {each: each.closings for each in doubtful if each.is_open}
        self._read_notices()
        for file in doubtful:
            if file.key in held and file.key not in shared:
                file.maker, file.pid = "job", held[file.key]
            elif file.key in shared or closings.get(file) == file.closings:  # open all the while
                file.maker = "other"
        self._match_writes({each: growths[each] for each in doubtful if each.maker == "unknown"})

    def _held_by(self, pids: set[int]) -> dict[Key | None, int]:
        return {each.key: pid for pid in pids for each in shared_memory.open_for_writing(pid)}

    def _match_writes(self, growths: dict[_File, int]) -> None:
        before = self._written
        self._written = {pid: shared_memory.written_bytes(pid) for pid in self._job.pids}
        # A child's count goes to its parent as it ends, so only the sum is steady.
        rise, grown = sum(self._written.values()) - sum(before.values()), sum(growths.values())
        if abs(rise - grown) <= _WRITTEN_SLACK * grown:
            for file, growth in growths.items():
                file.written_bytes += growth

    def of_the_job(self) -> list[Block]:
        """Measures the files that the job made."""
        alike: dict[str, list[_File]] = {}
        for file in self._files.values():
            alike.setdefault(file.pattern, []).append(file)
        return [
            Block(each.key, each.bytes, each.pattern, each.pid)
            for files in alike.values()
            if any(each.maker == "job" or each.written_bytes for each in files)
            for each in self._charged(files)
            if each.key
        ]

    def _charged(self, alike: list[_File]) -> list[_File]:
        for file in alike:
            self._measure(file)
        own, foreign, unknown = (
            [each for each in alike if each.maker == maker] for maker in ("job", "other", "unknown")
        )
        are_mixed = len(foreign) > _FOREIGN_SHARE * len(own)
        if are_mixed and len(foreign) > 1:
            self._mixed.add(alike[0].pattern)
        if are_mixed or alike[0].pattern in self._mixed:
            return own
        written = sum(min(each.bytes, each.written_bytes) for each in unknown)
        if written > sum(each.bytes for each in unknown) / 2:  # a few may match by chance
            return own + unknown
        # The unknown ones were closed at once, so only such files of the job's are like them.
        sizes = [each.bytes for each in own if not each.is_open]
        least, most = min(sizes, default=0) / 2, max(sizes, default=0) * 2
        return own + [e for e in unknown if least <= e.bytes <= most][: _VOUCHED * len(sizes)]

    def undecided(self) -> set[Key | None]:
        return {each.key for each in self._files.values() if each.maker == "unknown"}


def _pattern(path: str) -> str:
    """Returns the path with a star for each number or random part."""
    return "/".join(_VARYING.sub("*", part) for part in path.split("/"))
