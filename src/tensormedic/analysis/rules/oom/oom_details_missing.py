"""An allocation failed, and the figures that would say why are missing.

The allocator's dump goes to the terminal, not to a notebook's cell, and `TF_CPP_MIN_LOG_LEVEL`
above 0 hides it.

    ResourceExhaustedError: failed to allocate memory [Op:Mul]

Fix: paste the end of the dump, from `Sum Total` through `Stats`, or use `tensormedic run`.

Facts: those of a failed allocation.
"""

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.logs.log import Log
from tensormedic.analysis.oom import failure_evidence
from tensormedic.analysis.oom.failure import Failure

ID = "oom-details-missing"
ALL_FIT = "a batch or model that is too large, a fragmented pool and a leak all fit these lines"

_BARE_ERROR = (
    r"ResourceExhaustedError(?:: (?:Graph execution error|Exception encountered|\d "
    r"root error|OOM\b|failed to allocate)| Traceback)"
)
_OTHER_RESOURCES = r"MemoryError|Too many open files|No space left|[Qq]uota|message larger than"


def finding(failure: Failure) -> Finding:
    found = failure_evidence.problem(
        ID,
        "an allocation failed, and the figures that would say why are missing",
        failure,
        'get the end of the allocator\'s dump, from "Sum Total" through "Stats". It goes to the '
        "terminal, not to a notebook's cell, and TF_CPP_MIN_LOG_LEVEL above 0 hides it",
    )
    asked, unclaimed = failure.requested, failure.pool.unclaimed
    if asked and unclaimed and unclaimed >= asked:
        found.title = "the pool was below its limit, but the card had no more to give"
        found.evidence.append(
            f"{words.size(unclaimed)} of the limit was not yet claimed, so something else took "
            "that part of the card after TensorFlow started"
        )
        found.fix = "look in nvidia-smi for another process, or another library in this one"
    elif failure.pool.in_use is not None and failure.pool.limit:
        found.title = "an allocation failed, and the paste does not say how large it was"
        found.fix = 'get the line that begins the dump, with "ran out of memory trying to allocate"'
    else:
        found.evidence.append(ALL_FIT)
    return found


def check_log(log: Log) -> Finding | None:
    """For a paste with the error's name and none of its figures."""
    line = log.find(_BARE_ERROR)
    if line is None or log.find(_OTHER_RESOURCES):
        return None
    found = finding(Failure(log.text))
    found.evidence[0] = log.quote(line)
    return found
