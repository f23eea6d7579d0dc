"""Stands between a program and its stderr, as a terminal if that is one."""

import os
import signal
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

STDERR = 2
_CHUNK_BYTES = 65536


def open_channel() -> "tuple[int, int] | None":
    """Returns the ends to read and to write, or None to leave stderr alone."""
    if sys.stderr is None:  # closed
        return None
    if not os.isatty(STDERR):
        return os.pipe()
    if sys.platform == "win32":
        return None  # a console cannot be imitated, and through a pipe bars lose their width
    import termios

    try:
        reading, writing = os.openpty()
    except OSError:
        return None
    modes = termios.tcgetattr(writing)
    modes[1] &= ~termios.OPOST  # the real terminal translates newlines; once is enough
    termios.tcsetattr(writing, termios.TCSANOW, modes)
    _copy_window_size(reading)
    return reading, writing


def _copy_window_size(terminal: int) -> None:
    if sys.platform != "win32":
        import fcntl
        import termios

        try:
            size = fcntl.ioctl(STDERR, termios.TIOCGWINSZ, bytes(8))
            fcntl.ioctl(terminal, termios.TIOCSWINSZ, size)
        except OSError:  # not a terminal, or no longer one
            return


def show(chunk: bytes) -> None:
    while chunk:
        try:
            chunk = chunk[os.write(STDERR, chunk) :]
        except BlockingIOError:  # another program made our stderr non-blocking
            time.sleep(0.01)


def drain(source: int, outputs: "list[Callable[[bytes], None]]") -> None:
    """Hands on each chunk until the last writer has gone, and then an empty one."""
    if sys.platform == "win32":
        import msvcrt

        for descriptor in (source, STDERR):
            msvcrt.setmode(descriptor, os.O_BINARY)
    else:
        signal.signal(signal.SIGWINCH, lambda *_: _copy_window_size(source))
    while True:
        try:
            chunk = os.read(source, _CHUNK_BYTES)
        except OSError:  # how a terminal says that its last writer has gone
            chunk = b""
        for output in outputs:
            try:
                output(chunk)
            except Exception:  # whatever fails, the pipe must be drained
                continue
        if not chunk:
            return
