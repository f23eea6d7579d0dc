"""`tensormedic.assert_no_leak`. Python 3.6 syntax, since it runs in the user's tests."""

import inspect
import os
import shutil
import subprocess
import sys
import tempfile

from tensormedic import __version__
from tensormedic.inside import wire
from tensormedic.inside.cures import leak_test
from tensormedic.inside.quantity import Quantity
from tensormedic.recording import sources
from tensormedic.recording.writer import RunWriter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable


def failure(
    step: "Callable[[], object]", warmup: int, steps: int, tolerance: object
) -> "str | None":
    if not callable(step):
        raise TypeError("assert_no_leak takes a function that makes one step, not its result")
    if inspect.isgeneratorfunction(step) or inspect.iscoroutinefunction(step):
        raise TypeError(
            "a call of this step would not run its body; wrap it, as in lambda: next(steps)"
        )
    if not (isinstance(steps, int) and isinstance(warmup, int) and steps > 0 and warmup >= 0):
        raise ValueError("steps must be a whole number from 1 up, and warmup one from 0 up")
    try:
        allowed = Quantity(tolerance)
    except ValueError:
        allowed = None
    if allowed is None or allowed.share:
        raise ValueError('tolerance must be a size with its unit, such as "32KiB"')
    leak_bytes = leak_test.bytes_per_step(step, warmup, steps, allowed.bytes_of(0))
    if not leak_bytes:
        return None
    headline = "each step keeps %.0f KiB, more than the %s allowed" % (leak_bytes / 1024, tolerance)
    try:
        folder = tempfile.mkdtemp(prefix="tensormedic-test-")
    except OSError as error:
        return "%s; it could not be recorded for a diagnosis: %s" % (headline, error.strerror)
    writer = RunWriter(folder)
    writer.begin(command=["assert_no_leak"], platform=sys.platform, version=__version__)
    sources.Copier(writer).copy(leak_test.record(step, leak_bytes, folder))
    writer.add("exit", status=0, signal=None)
    return "%s\n\n%s" % (headline, _diagnosis(folder))


def _diagnosis(folder: str) -> str:
    """The analysis needs Python 3.10, so an older one asks the command that is installed beside."""
    installed = (shutil.which("tensormedic", path=each) for each in os.get_exec_path())
    commands = [[sys.executable, "-m", "tensormedic"], *([each] for each in installed if each)]
    environment = dict(os.environ, PYTHONIOENCODING="utf-8")
    environment.pop(wire.RECORDING_VARIABLE, None)
    for command in commands:
        try:
            told = subprocess.check_output(
                [*command, "report", folder], stderr=subprocess.DEVNULL, env=environment
            ).decode("utf-8", "replace")
        except (OSError, subprocess.CalledProcessError):
            continue
        return told if told.startswith("leak") else "Its cause was not found.\nrecording: " + folder
    return (
        "For the cause, install the command on Python 3.10 or later: tensormedic report " + folder
    )
