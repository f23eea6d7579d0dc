"""`tensormedic.assert_no_leak`. Python 3.6 syntax, since it runs in the user's tests."""

import inspect
import tempfile

from tensormedic.runtime.api.cures import leak_test
from tensormedic.runtime.api.record.helper import Helper
from tensormedic.runtime.shared.quantity import Quantity
from tensormedic.runtime.store import sources
from tensormedic.runtime.store.writer import RunWriter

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
    writer.begin(command=["assert_no_leak"])
    sources.Copier(writer).copy(leak_test.record(step, leak_bytes, folder))
    writer.add("exit", status=0, signal=None)
    return "%s\n\n%s" % (headline, _diagnosis(folder))


def _diagnosis(folder: str) -> str:
    answer = Helper(folder).answer()
    if "report" in answer and answer["report"]["verdict"] != "leak":
        return "Its cause was not found.\nrecording: " + folder
    return str(answer["text"])
