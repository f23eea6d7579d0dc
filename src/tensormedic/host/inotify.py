"""Linux's notices of what happens to the files in a folder."""

import ctypes
import os
import struct
from typing import NamedTuple

MODIFY, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x2, 0x8, 0x40, 0x80, 0x100, 0x200
IS_FOLDER = 0x40000000
_NON_BLOCKING, _CLOSE_ON_EXEC = 0o4000, 0o2000000
_WANTED = MODIFY | CLOSE_WRITE | MOVED_FROM | MOVED_TO | CREATE | DELETE
_HEADER = struct.Struct("iIII")


class Event(NamedTuple):
    folder: int  # as `Inotify.watch` returned it
    name: str
    mask: int
    cookie: int  # pairs the two halves of a move


class Inotify:
    """Raises OSError if the user may have no more of them."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self.descriptor: int = self._libc.inotify_init1(_NON_BLOCKING | _CLOSE_ON_EXEC)
        if self.descriptor < 0:
            raise OSError("inotify is not available")

    def watch(self, folder: str) -> int | None:
        """Returns the folder's number, which a move does not change."""
        number: int = self._libc.inotify_add_watch(self.descriptor, os.fsencode(folder), _WANTED)
        return number if number >= 0 else None

    def read(self) -> list[Event]:
        """Returns the events so far, without waiting."""
        try:
            data, start, events = os.read(self.descriptor, 256 * 1024), 0, []
        except BlockingIOError:
            return []
        while start < len(data):
            folder, mask, cookie, length = _HEADER.unpack_from(data, start)
            start += _HEADER.size + length
            name = os.fsdecode(data[start - length : start].rstrip(b"\0"))
            events.append(Event(folder, name, mask, cookie))
        return events
