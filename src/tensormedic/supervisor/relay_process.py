"""Copies the program's stderr to ours and into the recording. Run as a process of its own.

If the reader of a pipe dies, the program's next write to it fails. So this is not the supervisor's
job: the relay does little, outlasts signals, and ends only when the last writer has gone.
"""

import os
import sys
from collections.abc import Callable

if __name__ == "__main__":  # started without site-packages, for speed
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))

from tensormedic.host import system
from tensormedic.runtime.shared.wire import AppendOnlyFile
from tensormedic.runtime.stderr import channel
from tensormedic.runtime.store import STDERR_FILE, STDERR_LATER_FILES

_SOURCE, _SIGNALS = 0, 1
_FILE_BYTES, _LONGEST_LINE = 1024 * 1024, 16 * 1024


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
        if self._written >= _FILE_BYTES:
            if self._path == self._end:
                os.replace(self._end, self._earlier)
            self._path, self._written = self._end, 0
        AppendOnlyFile(self._path).append(chunk)
        self._written += len(chunk)


def main(folder: str, quiet_on: str) -> None:
    system.report_signals_on(_SIGNALS)
    system.outlast_signals(lambda number: None)
    system.catch_ignored_signals(lambda number: None)
    outputs = [_show_quietly(quiet_on == "gpu") if quiet_on else channel.show]
    channel.drain(_SOURCE, [*outputs, Log(folder).append] if folder else outputs)


def _show_quietly(expects_gpu: bool) -> Callable[[bytes], None]:
    from tensormedic.runtime.stderr import noise

    keep = noise.Filter(expects_gpu).keep
    return lambda chunk: channel.show(keep(chunk))


if __name__ == "__main__":
    main(*sys.argv[1:])
