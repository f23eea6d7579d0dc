"""A step compiled by XLA needs one buffer, for the whole step, that does not fit.

    Out of memory while trying to allocate 19873452296 bytes.

Fix: a smaller batch. `jit_compile=False` shows which op is large.

Facts: those of a failed allocation.
"""

from tensormedic.analysis import figures, hearings, words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.logs.log import Log
from tensormedic.analysis.oom import failure_evidence
from tensormedic.analysis.oom.failure import Failure

ID = "xla-oom"

_CANNOT_REDUCE = rf"Can't reduce memory use below .{{0,120}}?only reduced to ({figures.SIZE})"


@hearings.TENSOR.rule(order=40)
def check(failure: Failure) -> Finding | None:
    if not failure.is_xla and "Can't reduce memory use below" not in failure.context:
        return None
    found = _finding(failure.requested)
    found.facts = failure_evidence.facts(failure)
    return found


def check_log(log: Log) -> Finding | None:
    """For a paste that stops before the error."""
    line = log.find(_CANNOT_REDUCE)
    if line is None:
        return None
    found = _finding(figures.to_bytes(line[1]))
    found.evidence.insert(0, log.quote(line))
    return found


def _finding(size: int | None) -> Finding:
    return Finding(
        ID,
        "problem",
        f"a step compiled by XLA needs one buffer{f' of {words.size(size)}' if size else ''}, "
        "which does not fit",
        evidence=["that buffer serves the whole step, so its size is not that of any one tensor"],
        fix=fix(
            "use a smaller batch. To see which op is large, turn XLA off:",
            ["model.compile(..., jit_compile=False)"],
        ),
    )
