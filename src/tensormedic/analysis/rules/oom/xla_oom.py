"""A step compiled by XLA needs one buffer, for the whole step, that does not fit.

    Out of memory while trying to allocate 19873452296 bytes.

Fix: a smaller batch. `jit_compile=False` shows which op is large.

Facts: those of a failed allocation.
"""

from tensormedic.analysis import figures, words
from tensormedic.analysis.evidence import Notice, fix
from tensormedic.analysis.logs.log import Log
from tensormedic.analysis.oom import failure_evidence
from tensormedic.analysis.oom.failure import Failure

PHRASES = ("reduce memory use",)

_CANNOT_REDUCE = rf"Can't reduce memory use below .{{0,120}}?only reduced to ({figures.SIZE})"


def check(failure: Failure) -> Notice | None:
    if not failure.is_xla and "Can't reduce memory use below" not in failure.context:
        return None
    return _notice(failure.requested).plus(**failure_evidence.facts(failure))


def check_log(log: Log) -> Notice | None:
    """Finds it in a paste that stops before the error."""
    line = log.find(_CANNOT_REDUCE)
    return line and _notice(figures.to_bytes(line[1]), log.quote(line))


def _notice(size: int | None, *quotes: str) -> Notice:
    buffer = f"one buffer of {words.size(size)}" if size else "one buffer"
    note = "that buffer serves the whole step, so its size is not that of any one tensor"
    advice = "use a smaller batch. To see which op is large, turn XLA off:"
    title = f"a step compiled by XLA needs {buffer}, which does not fit"
    code = ["model.compile(..., jit_compile=False)"]
    return Notice(title, {}, [*quotes, note], fix(advice, code))
