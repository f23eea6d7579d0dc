"""All that differs between POSIX and Windows in starting, signalling and relaying a program."""

import os
import signal
import sys
from collections.abc import Callable

_STDERR = 2
_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGBREAK")

# A Windows console sends Ctrl-C to every process on it, and there is no kill to pass on.
CAN_FORWARD_SIGNALS = sys.platform != "win32"
# Descriptors that we inherited, such as `<(command)`, are the program's too.
CLOSE_INHERITED = sys.platform == "win32"


def outlast_signals(handler: Callable[[int], None]) -> None:
    """Catches what would end us before the program. What we inherited as ignored stays ignored."""
    for name in _PASSED_ON:
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: handler(received))


def report_signals_on(descriptor: int) -> None:
    """Writes each caught signal's number to a pipe, even while this process is blocked."""
    if sys.platform != "win32":
        os.set_blocking(descriptor, False)
        signal.set_wakeup_fd(descriptor, warn_on_full_buffer=False)


def read_waiting(descriptor: int, timeout_s: float) -> bytes:
    if sys.platform == "win32":
        return b""
    import select

    return os.read(descriptor, 256) if select.select([descriptor], [], [], timeout_s)[0] else b""


def open_stderr_channel() -> tuple[int, int] | None:
    """The ends to read and to write; a terminal if ours is one. None to leave stderr alone."""
    if sys.stderr is None:  # closed
        return None
    if not os.isatty(_STDERR):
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
            size = fcntl.ioctl(_STDERR, termios.TIOCGWINSZ, bytes(8))
            fcntl.ioctl(terminal, termios.TIOCSWINSZ, size)
        except OSError:  # not a terminal, or no longer one
            return


def follow_window_size(terminal: int) -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGWINCH, lambda *_: _copy_window_size(terminal))


def use_binary_mode(*descriptors: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        for descriptor in descriptors:
            msvcrt.setmode(descriptor, os.O_BINARY)


def exit_status(returncode: int) -> tuple[int, str | None]:
    """The status as a shell gives it, and the name of the signal if one ended the program."""
    if returncode >= 0 or sys.platform == "win32":
        return returncode, None
    try:
        name = signal.Signals(-returncode).name
    except ValueError:
        name = f"signal {-returncode}"
    return 128 - returncode, name


def as_own_status(status: int) -> int:
    """Windows statuses are unsigned, but Python exits with a signed one."""
    return status - 2**32 if status >= 2**31 else status
