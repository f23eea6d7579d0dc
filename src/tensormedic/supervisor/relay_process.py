"""Copies the program's stderr to ours and into the recording. Run as a process of its own.

If the reader of a pipe dies, the program's next write to it fails. So this is not the supervisor's
job: the relay does little, outlasts signals, and ends only when the last writer has gone.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable

if __name__ == "__main__":  # started without site-packages, for speed
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))

from tensormedic.host import system
from tensormedic.runtime.shared.wire import AppendOnlyFile
from tensormedic.runtime.stderr import channel
from tensormedic.runtime.store import STDERR_FILE, STDERR_LATER_FILES

_SOURCE, _SIGNALS = 0, 1
_FILE_BYTES, _LONGEST_LINE = 1024 * 1024, 16 * 1024
_PIECE_BYTES = 64 * 1024
# Masking a flood takes this share of the time, and the log lags it by no more than this.
_LOG_TIME_SHARE, _LONGEST_LAG_S = 0.05, 0.5
# So many reads, each right after the last, are a flood.
_FLOOD_READS, _FLOOD_PAUSE_S = 20, 0.002


class Log:
    """Keeps the first part of the output and at least as much of its end."""

    def __init__(self, folder: str) -> None:
        from tensormedic.runtime.store import redact

        self._redact, self._unfinished = redact.output, ""
        self._first, self._earlier, self._end = (
            os.path.join(folder, name) for name in (STDERR_FILE, *STDERR_LATER_FILES)
        )
        # After a restart, it goes on where the last relay ended.
        self._path = self._end if os.path.exists(self._end) else self._first
        self._written = os.path.getsize(self._path) if os.path.exists(self._path) else 0
        self._is_after_gap = False

    @property
    def has_its_start(self) -> bool:
        return self._path == self._end or self._written >= _FILE_BYTES

    def skip(self) -> None:
        """Notes that output was left out here. The end starts anew, without the cut line."""
        self._unfinished, self._is_after_gap = "", True

    def append(self, chunk: bytes) -> None:
        """Holds back an unfinished line, which may end in half a secret. An empty chunk ends it."""
        # Latin-1 maps every byte to itself, so any encoding passes through.
        text = self._unfinished + chunk.decode("latin-1")
        end = max(text.rfind("\n"), text.rfind("\r")) + 1 if chunk else len(text)
        if len(text) - end > _LONGEST_LINE:
            text = self._redact(text)
            end = max(0, len(text) - _LONGEST_LINE // 2)
        self._unfinished = text[end:]
        if end:
            self._write(self._redact(text[:end]).encode("latin-1"))

    def _write(self, chunk: bytes) -> None:
        if self._is_after_gap:
            # The name that would show a secret to be one may have been left out.
            chunk = chunk[chunk.find(b"\n", 0, _LONGEST_LINE) + 1 or _LONGEST_LINE // 2 :]
            self._path, self._written, self._is_after_gap = self._end, 0, False
            for stale in (self._earlier, self._end):
                with contextlib.suppress(OSError):
                    os.remove(stale)
        elif self._written >= _FILE_BYTES:
            if self._path == self._end:
                os.replace(self._end, self._earlier)
            self._path, self._written = self._end, 0
        AppendOnlyFile(self._path).append(chunk)
        self._written += len(chunk)


class Backlog:
    """Keeps a flood from waiting on the log, which would mask much only to throw it away.

    Once the log has its start, a thread writes to it. What is too old by then is left out.
    """

    def __init__(self, log: Log) -> None:
        self._log = log
        self._waiting, self._has_gap = bytearray(), False
        self._changing, self._writing = threading.Lock(), threading.Lock()
        self._has_news = threading.Event()
        self._is_deferring = False

    def append(self, chunk: bytes) -> None:
        """An empty chunk ends the output. All is written when that call returns."""
        if not chunk:
            self.write()
        if not chunk or not self._is_deferring:
            with self._writing:
                self._log.append(chunk)
            if chunk and self._log.has_its_start:
                threading.Thread(target=self._write_for_ever, daemon=True).start()
                self._is_deferring = True
            return
        with self._changing:
            self._waiting += chunk
            if (excess := len(self._waiting) - _FILE_BYTES - _LONGEST_LINE) > 0:
                del self._waiting[:excess]
                self._has_gap = True
        self._has_news.set()

    def write(self) -> None:
        with self._writing:
            with self._changing:
                waiting, self._waiting = self._waiting, bytearray()
                has_gap, self._has_gap = self._has_gap, False
            if has_gap:
                self._log.skip()
            for start in range(0, len(waiting), _PIECE_BYTES):
                self._log.append(bytes(waiting[start : start + _PIECE_BYTES]))

    def _write_for_ever(self) -> None:
        while self._has_news.wait():
            self._has_news.clear()
            cpu_s = time.thread_time()
            with contextlib.suppress(OSError):
                self.write()
            time.sleep(min((time.thread_time() - cpu_s) / _LOG_TIME_SHARE, _LONGEST_LAG_S))


class Pacer:
    """Lets a flood gather in the pipe. Waking us for each line would slow the program."""

    def __init__(self) -> None:
        self._last_read, self._quick_reads = 0.0, 0
        self._has_room: bool | None = None

    def after(self, chunk: bytes) -> None:
        is_quick = time.monotonic() - self._last_read < _FLOOD_PAUSE_S / 2
        self._quick_reads = self._quick_reads + 1 if is_quick else 0
        if self._quick_reads >= _FLOOD_READS:
            if self._has_room is None:
                self._has_room = _widen_pipe()
            if self._has_room and len(chunk) < _PIECE_BYTES:
                time.sleep(_FLOOD_PAUSE_S)
        self._last_read = time.monotonic()


def _widen_pipe() -> bool:
    """Returns whether it could. That is left until a flood, since a user has a quota for pipes."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):  # a terminal
            return fcntl.fcntl(_SOURCE, fcntl.F_SETPIPE_SZ, _FILE_BYTES) >= _FILE_BYTES
    return False


def main(folder: str, quiet_on: str) -> None:
    system.report_signals_on(_SIGNALS)
    system.outlast_signals(lambda number: None)
    system.catch_ignored_signals(lambda number: None)
    outputs = [_show_quietly(quiet_on == "gpu") if quiet_on else channel.show]
    outputs += [Backlog(Log(folder)).append] if folder else []
    channel.drain(_SOURCE, [*outputs, Pacer().after])


def _show_quietly(expects_gpu: bool) -> Callable[[bytes], None]:
    from tensormedic.runtime.stderr import noise

    keep = noise.Filter(expects_gpu).keep
    return lambda chunk: channel.show(keep(chunk))


if __name__ == "__main__":
    main(*sys.argv[1:])
