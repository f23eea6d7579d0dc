"""Reads where a Python process's main thread is, from outside and with no help from it.

The process runs on meanwhile, so a reading can be torn. One that does not hold together is dropped.
"""

import json
import struct
import time
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from tensormedic.host.foreign_memory import ForeignMemory
from tensormedic.runtime.shared import spots
from tensormedic.runtime.shared.ownership import Ownership
from tensormedic.runtime.shared.wire import PROCESS_FILE_PREFIX
from tensormedic.supervisor import line_tables

_MOST_FRAMES, _MOST_CODES = 1000, 3000
_LONGEST_TEXT, _LONGEST_TABLE = 4096, 2**20
_RETRY_SHARE, _LONGEST_RETRY_S = 0.1, 10.0  # of the time for which it has had no layout
# Places in every object, and in a string, of a 64-bit Python.
_TYPE, _LENGTH, _STATE = 8, 16, 32
_ASCII_BIT, _ENCODINGS = 64, {1: "latin-1", 2: "utf-16-le", 4: "utf-32-le"}
_TAG_BITS = 7
_word, _number = struct.Struct("=Q").unpack_from, struct.Struct("=i").unpack_from


@dataclass
class _Code:
    file: str
    function: str
    first_line: int
    table_address: int
    lines: dict[int, int] = field(default_factory=dict)  # by offset


class StackReader:
    """Follows one process. It gives nothing until its probe has told the layout of its frames."""

    def __init__(self, pid: int, folder: str) -> None:
        self._pid, self._folder = pid, Path(folder)
        self._frames: _Frames | None = None
        self._lost_at = self._next_try = time.monotonic()

    def spot(self) -> dict[str, object] | None:
        for _ in range(2):  # a second reading is seldom torn as well
            if self._frames is None and time.monotonic() >= self._next_try:
                self._open()
            try:
                return spots.describe(self._frames.read()) if self._frames else None
            except (OSError, ValueError, KeyError):
                continue
        self.close()  # after an exec, there is a new layout
        self._lost_at = time.monotonic()
        return None

    def _open(self) -> None:
        now = time.monotonic()
        self._next_try = now + min(_RETRY_SHARE * (now - self._lost_at), _LONGEST_RETRY_S)
        try:
            paths = self._folder.glob(f"{PROCESS_FILE_PREFIX}{self._pid}-*.jsonl")
            with max(paths, key=lambda each: each.stat().st_mtime).open("rb") as file:
                _, second = islice(file, 2)
            self._frames = _Frames(json.loads(second)["layout"], ForeignMemory(self._pid))
        except (OSError, ValueError, KeyError):
            return

    def close(self) -> None:
        if self._frames is not None:
            self._frames.memory.close()
            self._frames = None


class _Frames:
    def __init__(self, layout: dict[str, Any], memory: ForeignMemory) -> None:
        self.memory, self._at = memory, layout
        self._python = int(layout["python"][0]), int(layout["python"][1])
        self._ownership = Ownership(layout["start_folder"], layout["standard_library"])
        self._frame_size = 8 + max(layout[name] for name in ("caller", "code", "position"))
        self._codes: dict[tuple[int, ...], _Code] = {}
        self._owners: dict[tuple[str, str], tuple[str, str]] = {}

    def read(self) -> "list[spots.Frame]":
        running = self._running()
        modules = (code.file for code, _ in reversed(running) if code.function == "<module>")
        main_file = next(modules, "")
        frames = []
        for code, offset in running:
            if (code.file, main_file) not in self._owners:
                owner = self._ownership.owner(code.file, main_file)
                if not owner and code.file != main_file and not code.file.endswith((".py", ">")):
                    owner = "python"  # made-up code, such as a dataclass's
                self._owners[code.file, main_file] = owner, self._ownership.absolute(code.file)
            owner, path = self._owners[code.file, main_file]
            frames.append((owner, path, 0 if owner else self._line(code, offset), code.function))
        return frames

    def _running(self) -> list[tuple[_Code, int]]:
        """Returns each frame's code and how far it has got, innermost first."""
        at, address = self._at, self._at["thread"]
        for offset in at["to_frame"]:
            (address,) = _word(self.memory.read(address + offset, 8))
        running: list[tuple[_Code, int]] = []
        for _ in range(_MOST_FRAMES):
            if not address:
                return running
            frame = self.memory.read(address, self._frame_size)
            (address,) = _word(frame, at["caller"])
            code_address = _word(frame, at["code"])[0] & ~_TAG_BITS
            if code := self._code(code_address):
                running.append((code, self._offset(frame, code_address)))
        raise ValueError("the frames do not end")

    def _offset(self, frame: bytes, code_address: int) -> int:
        at = self._at
        if self._python >= (3, 11):
            return int(_word(frame, at["position"])[0] - code_address - at["code_size"])
        return int(_number(frame, at["position"])[0]) * (2 if self._python == (3, 10) else 1)

    def _code(self, address: int) -> _Code | None:
        at = self._at
        raw = self.memory.read(address, at["code_size"])
        if _word(raw, _TYPE)[0] != at["code_type"]:
            if self._python >= (3, 13):  # the interpreter's own frames have None
                return None
            raise ValueError("a frame has no code")
        # An address alone would not do: the code of a module is freed once it has run.
        file, function, table = (_word(raw, at[e])[0] for e in ("file", "function", "lines"))
        key = address, file, function, table, _number(raw, at["first_line"])[0]
        if key not in self._codes:
            if len(self._codes) >= _MOST_CODES:
                self._codes, self._owners = {}, {}
            self._codes[key] = _Code(self._text(file), self._text(function), key[-1], table)
        code = self._codes[key]
        return None if code.file == "<shim>" else code

    def _line(self, code: _Code, offset: int) -> int:
        if offset not in code.lines:
            size = self._length(code.table_address, _LONGEST_TABLE)
            table = self.memory.read(code.table_address + self._at["bytes_start"], size)
            code.lines[offset] = line_tables.line_at(table, code.first_line, offset, self._python)
        return code.lines[offset]

    def _text(self, address: int) -> str:
        length, (state,) = (
            self._length(address, _LONGEST_TEXT),
            self.memory.read(address + _STATE, 1),
        )
        width = state >> 2 & 7
        start = self._at["ascii_start" if state & _ASCII_BIT else "text_start"]
        raw = self.memory.read(address + start, length * width)
        return raw.decode(_ENCODINGS[width], "surrogatepass")

    def _length(self, address: int, most: int) -> int:
        length: int = _word(self.memory.read(address + _LENGTH, 8))[0]
        if length > most:
            raise ValueError("it is too long to be what it should")
        return length
