"""All that differs between POSIX and Windows in starting and signalling a program."""

import os
import signal
import sys
from collections.abc import Callable
from functools import cache

_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGBREAK")

# A Windows console sends Ctrl-C to every process on it, and there is no kill to pass on.
CAN_FORWARD_SIGNALS = sys.platform != "win32"
# Descriptors that we inherited, such as `<(command)`, are the program's too.
CLOSE_INHERITED = sys.platform == "win32"


def outlast_signals(handler: Callable[[int], None]) -> None:
    """Catches what would end us before the program, which inherits as ignored what we did."""
    for number, was_ignored in _ignored_at_start().items():
        signal.signal(number, signal.SIG_IGN if was_ignored else lambda got, _: handler(got))


def catch_ignored_signals(handler: Callable[[int], None]) -> None:
    """Catches the signals that `&` or nohup ignored, since the program may still handle them."""
    for number, was_ignored in _ignored_at_start().items():
        if was_ignored:
            signal.signal(number, lambda got, _: handler(got))


@cache
def _ignored_at_start() -> dict[int, bool]:
    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    return {number: signal.getsignal(number) == signal.SIG_IGN for number in numbers}


def report_signals_on(descriptor: int) -> None:
    """Writes each caught signal's number to a pipe, even while this process is blocked."""
    if sys.platform != "win32":
        os.set_blocking(descriptor, False)
        signal.set_wakeup_fd(descriptor, warn_on_full_buffer=False)


def wait_until_readable(descriptor: int, timeout_s: float) -> bool:
    if sys.platform == "win32":
        return False
    import select

    return bool(select.select([descriptor], [], [], timeout_s)[0])


def read_waiting(descriptor: int, timeout_s: float) -> bytes:
    return os.read(descriptor, 256) if wait_until_readable(descriptor, timeout_s) else b""


def open_exit_notice(pid: int) -> int | None:
    """Returns a descriptor that becomes readable when a child ends, from Linux 5.3."""
    try:
        return int(vars(os)["pidfd_open"](pid))
    except (KeyError, OSError):
        return None


def exit_status(returncode: int) -> tuple[int, str | None]:
    """Returns the status as a shell gives it, and the name of any signal that ended it."""
    if returncode >= 0 or sys.platform == "win32":
        return returncode, None
    try:
        name = signal.Signals(-returncode).name
    except ValueError:
        name = f"signal {-returncode}"
    return 128 - returncode, name


def bytes_written_by_children() -> int | None:
    """Returns what the children that have ended wrote to disk, or None if it is not counted."""
    if sys.platform != "linux":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock * 512


def as_own_status(status: int) -> int:
    """Windows statuses are unsigned, but Python exits with a signed one."""
    return status - 2**32 if status >= 2**31 else status


def host_name() -> str:
    if sys.platform == "win32":
        return os.environ.get("COMPUTERNAME", "")
    return os.uname().nodename


def names_in_shm() -> set[str]:
    try:
        return set(os.listdir("/dev/shm"))
    except OSError:
        return set()
