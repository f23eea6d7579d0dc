"""Copies the program's stderr to ours and into the recording. Run as a process of its own.

If the reader of a pipe dies, the program's next write to it fails. So this is not the supervisor's
job: the relay does little, outlasts signals, and ends only when the last writer has gone.
"""

import os
import sys
import time

if __name__ == "__main__":  # started without site-packages, for speed
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))

from tensormedic.host import system
from tensormedic.inside.wire import AppendOnlyFile
from tensormedic.recording import STDERR_FILE, STDERR_LATER_FILES

_SOURCE, _SIGNALS, _STDERR = 0, 1, 2
_FILE_BYTES = 1024 * 1024


class Log:
    """Keeps the first part of the output and at least as much of its end."""

    def __init__(self, folder: str) -> None:
        from tensormedic.recording import redact  # not before signals are caught: `re` is slow

        self._redact = redact.output
        self._first, self._earlier, self._end = (
            os.path.join(folder, name) for name in (STDERR_FILE, *STDERR_LATER_FILES)
        )
        self._path = self._first
        self._written = 0

    def append(self, chunk: bytes) -> None:
        if self._written >= _FILE_BYTES:
            if self._path == self._end:
                os.replace(self._end, self._earlier)
            self._path, self._written = self._end, 0
        # Latin-1 maps every byte to itself, so any encoding passes through.
        AppendOnlyFile(self._path).append(self._redact(chunk.decode("latin-1")).encode("latin-1"))
        self._written += len(chunk)


def _show(chunk: bytes) -> None:
    while chunk:
        try:
            chunk = chunk[os.write(_STDERR, chunk) :]
        except BlockingIOError:  # another program made our stderr non-blocking
            time.sleep(0.01)


def main(folder: str) -> None:
    system.report_signals_on(_SIGNALS)
    system.outlast_signals(lambda number: None)
    system.follow_window_size(_SOURCE)
    system.use_binary_mode(_SOURCE, _STDERR)
    outputs = (_show, Log(folder).append)
    while True:
        try:
            chunk = os.read(_SOURCE, 65536)
        except OSError:  # how a terminal says that its last writer has gone
            return
        if not chunk:
            return
        for output in outputs:
            try:
                output(chunk)
            except Exception:  # whatever fails, the pipe must be drained
                continue


if __name__ == "__main__":
    main(sys.argv[1])
