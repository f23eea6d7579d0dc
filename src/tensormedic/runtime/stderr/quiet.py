"""Sends this process's stderr through a filter that drops TensorFlow's start-up messages.

Raising TensorFlow's log level would hide the allocator's dump too. The filter is a process, since
a thread would need the GIL while TensorFlow, holding it, waits on a full pipe.
"""

import atexit
import logging
import os
import subprocess
import sys

from ..shared import wire
from . import channel, noise

_HERE = os.path.dirname(os.path.abspath(__file__))
_CATCH_UP_S = 2.0


def _identity() -> str:
    found = os.fstat(channel.STDERR)
    return "%d:%d" % (found.st_dev, found.st_ino)


def is_on() -> bool:
    """Returns whether stderr is filtered, as it also is in a child that inherited it."""
    try:
        return os.environ.get(wire.FILTERED_STDERR_VARIABLE) == _identity()
    except OSError:
        return False


def _is_not_deprecation(record: logging.LogRecord) -> bool:
    try:
        return not noise.is_deprecation(record.getMessage())
    except Exception:  # logging reports a malformed message in its own way
        return True


def turn_on(expects_gpu: bool) -> bool:
    """Returns whether the filter runs."""
    # In a notebook these do not pass through descriptor 2.
    logging.getLogger("tensorflow").addFilter(_is_not_deprecation)
    if is_on():
        return True
    if hasattr(sys, "frozen") or sys.stderr is None:  # sys.executable would be the application
        return False
    ends = channel.open_channel() or os.pipe()
    command = [sys.executable, "-I", "-S", os.path.join(_HERE, "filter_process.py")]
    try:
        process = subprocess.Popen(
            [*command, "gpu" if expects_gpu else "cpu"], stdin=ends[0], stdout=subprocess.PIPE
        )
        assert process.stdout is not None
        answers = os.dup(process.stdout.fileno())
        process.stdout.close()
        if not os.read(answers, 1):  # it did not start
            os.close(answers)
            return False
        if sys.platform != "win32":
            process.wait()  # it has forked, so that the program has no child it did not start
        process.returncode = 0
        sys.stderr.flush()
        atexit.register(_restore, os.getpid(), os.dup(channel.STDERR), answers)
        _keep_python_on_the_console()
        os.dup2(ends[1], channel.STDERR)
    except OSError:
        return False
    finally:
        for descriptor in ends:
            os.close(descriptor)
    os.environ[wire.FILTERED_STDERR_VARIABLE] = _identity()
    return True


def _keep_python_on_the_console() -> None:
    """Keeps sys.stderr on a Windows console: it cannot write to a pipe, and loggers hold it."""
    stream = getattr(sys.__stderr__, "buffer", None)
    raw = getattr(stream, "raw", stream)
    if raw is not None and type(raw).__name__ == "_WindowsConsoleIO":
        raw.__init__(os.dup(channel.STDERR), "w", closefd=False)


def _restore(pid: int, plain_stderr: int, answers: int) -> None:
    """Lets the program's last words come before the shell's prompt."""
    if os.getpid() != pid or not is_on():
        return
    try:
        sys.stderr.flush()
        os.write(channel.STDERR, wire.FLUSH_REQUEST)
        if sys.platform == "win32":
            os.read(answers, 1)
        else:
            import select

            select.select([answers], [], [], _CATCH_UP_S)
        os.dup2(plain_stderr, channel.STDERR)
    except (OSError, ValueError):  # the program closed it
        return
