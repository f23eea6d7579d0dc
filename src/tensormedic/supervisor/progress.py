"""Tells whether an attempt left anything that the next one could resume from."""

import os
import time
from collections.abc import Iterator
from itertools import islice

from tensormedic.host import system
from tensormedic.runtime.store.writer import DEFAULT_PARENT

_MOST_ENTRIES = 50000
_NOT_PROGRESS = ("__pycache__", ".git", DEFAULT_PARENT)
_LOGS = (".log", ".out", ".err", ".pyc")
# Less than this, beyond the recording's own writes, is no checkpoint of a model.
_NOTABLE_BYTES = 1024 * 1024


class Attempt:
    """What the disk looked like as an attempt started."""

    def __init__(self, command: list[str], folder: str) -> None:
        self._started = time.time()
        self._written = system.bytes_written_by_children()
        self._recorded = _size(folder)
        self._folder = os.path.abspath(folder)
        named = [word.rpartition("=")[2] for word in command[1:]]
        self._places = [*filter(os.path.exists, named), os.curdir]

    def left_something(self) -> bool:
        """Returns whether the attempt wrote a file to resume from, or that cannot be told."""
        written = system.bytes_written_by_children()
        if written is None or self._written is None:
            return True
        ours = 2 * (_size(self._folder) - self._recorded)
        if written - self._written > ours + _NOTABLE_BYTES:
            return True
        outputs = {_identity(descriptor) for descriptor in (1, 2)}
        every = (path for place in self._places for path in self._files(place))
        paths = list(islice(every, _MOST_ENTRIES))
        return len(paths) == _MOST_ENTRIES or any(self._is_new(path, outputs) for path in paths)

    def _files(self, place: str) -> Iterator[str]:
        yield from [place] if os.path.isfile(place) else []
        for folder, folders, names in os.walk(place):
            folders[:] = [
                each
                for each in folders
                if each not in _NOT_PROGRESS
                and os.path.abspath(os.path.join(folder, each)) != self._folder
                and not os.path.exists(os.path.join(folder, each, "pyvenv.cfg"))
            ]
            logged = (name for name in names if not name.endswith(_LOGS) and "tfevents" not in name)
            yield from (os.path.join(folder, name) for name in logged)

    def _is_new(self, path: str, outputs: set[tuple[int, int] | None]) -> bool:
        try:
            return os.stat(path).st_mtime >= self._started and _identity(path) not in outputs
        except OSError:
            return False


def _identity(file: int | str) -> tuple[int, int] | None:
    try:
        found = os.stat(file)
    except OSError:
        return None
    return found.st_dev, found.st_ino


def _size(folder: str) -> int:
    try:
        return sum(each.stat().st_size for each in os.scandir(folder))
    except OSError:
        return 0
