"""How records reach the disk: one JSON object a line. docs/recording.md lists the fields."""

import os
from time import monotonic, time

FORMAT = 1
RECORDING_VARIABLE = "TENSORMEDIC_RECORDING"
PROCESS_FILE_PREFIX = "process-"
# Between `setup(quiet=True)` and its filter.
FILTERED_STDERR_VARIABLE = "TENSORMEDIC_FILTERED_STDERR"
FLUSH_REQUEST = b"\0tensormedic-flush\0"

_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
_PLAIN = frozenset(map(chr, range(32, 127))) - {'"', "\\"}
_MAX_QUEUED = 2000
# The close looks have no natural bound, so they draw on an allowance that refills with time.
_RATIONED = frozenset(["census", "window", "garbage", "trace", "buffer", "batched", "inventory"])
_ALLOWANCE_BYTES, _REFILL_BYTES_PER_S = 3 * 10**6, 35


def encode(value: object) -> str:
    """Encodes as ASCII JSON. The `json` module would slow the start and hide a user's json.py."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return int.__repr__(value)
    if isinstance(value, float):
        return float.__repr__(value) if value - value == 0 else "null"
    if isinstance(value, str):
        is_plain = _PLAIN.issuperset(value)
        return '"' + (value if is_plain else "".join(map(_escape, value))) + '"'
    if isinstance(value, dict):
        return "{" + ",".join(encode(k) + ":" + encode(v) for k, v in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(encode, value)) + "]"
    raise TypeError("cannot record a " + type(value).__name__)


def _escape(character: str) -> str:
    if " " <= character <= "~":
        return "\\" + character if character in '"\\' else character
    point = ord(character)
    if point < 0x10000:
        return "\\u%04x" % point
    point -= 0x10000
    return "\\u%04x\\u%04x" % (0xD800 + (point >> 10), 0xDC00 + (point & 0x3FF))


def stamped(kind: str, shift_s: float = 0.0) -> "dict[str, object]":
    """Starts a record. It has both clocks, so that a reader can tell when the wall clock steps."""
    return {"kind": kind, "t": round(time(), 3), "mono": round(monotonic() + shift_s, 3)}


def has_no_journal(folder: str) -> bool:
    """Returns whether no process has written to the recording yet."""
    try:
        return not any(name.startswith(PROCESS_FILE_PREFIX) for name in os.listdir(folder))
    except OSError:
        return False


class AppendOnlyFile:
    """A file that is opened for each write, since programs close descriptors of others."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._torn = False

    def append(self, lines: bytes) -> bool:
        """Returns whether all was written. A full or missing disk is not an error."""
        if self._torn:
            lines = b"\n" + lines
        try:
            descriptor = os.open(self._path, _APPEND, 0o600)
            try:
                self._torn = os.write(descriptor, lines) < len(lines)
            finally:
                os.close(descriptor)
        except OSError as error:
            if error.errno is None:  # a signal handler's TimeoutError
                raise
            return False
        return not self._torn


class Journal:
    """One process's records. Any thread may add one, and none waits for another."""

    def __init__(self, folder: str) -> None:
        # exec starts a second probe under the same pid, and pids are reused.
        name = "%s%d-%s.jsonl" % (PROCESS_FILE_PREFIX, os.getpid(), os.urandom(4).hex())
        self._file = AppendOnlyFile(os.path.join(folder, name))
        self._queued: "list[dict[str, object]]" = []
        self._allowance, self._refilled = float(_ALLOWANCE_BYTES), monotonic()
        self._has_dropped = False

    def add(self, kind: str, **fields: object) -> None:
        if len(self._queued) < _MAX_QUEUED:
            record = stamped(kind)
            record.update(fields)
            self._queued.append(record)

    def flush(self) -> None:
        lines = []
        for _ in range(len(self._queued)):
            try:
                record = self._queued.pop(0)
                line = encode(record) + "\n"
                if record["kind"] not in _RATIONED or self._affords(len(line)):
                    lines.append(line)
            except IndexError:  # another thread is flushing too
                break
            except TypeError as error:
                self.add("fault", what=str(error))
        if lines:
            self._file.append("".join(lines).encode("ascii"))

    def _affords(self, size: int) -> bool:
        now = monotonic()
        refill = (now - self._refilled) * _REFILL_BYTES_PER_S
        self._allowance, self._refilled = min(_ALLOWANCE_BYTES, self._allowance + refill), now
        if size <= self._allowance:
            self._allowance -= size
            return True
        if not self._has_dropped:
            self._has_dropped = True
            why = "they were left out to keep the recording small"
            self.add("gap", what="some close looks (%s)" % why)
        return False
