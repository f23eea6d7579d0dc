"""A request for RAM was refused: by NumPy, by C++, or by TensorFlow's CPU allocator.

    MemoryError: Unable to allocate 67.3 GiB for an array with shape (60000, 224, 224, 3)

Fix: load in batches, keep images as uint8 or float32, and avoid copies of whole arrays.

Facts: `requested_bytes`, `shape`, `dtype`.
"""

import re

from tensormedic.analysis import figures, hearings, words
from tensormedic.analysis.figures import SIZE
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.logs import tracebacks
from tensormedic.analysis.logs.log import Log
from tensormedic.analysis.oom import failure_evidence
from tensormedic.analysis.oom.failure import Failure

ID = "host-alloc-failed"

_REFUSAL = re.compile(
    r"^(?:[\w.]*(?<!OutOf)MemoryError\b|\s*what\(\):\s+std::bad_alloc).*", re.MULTILINE
)
_ARRAY = re.compile(
    rf"Unable to allocate (?:({SIZE}) for an )?array with shape \(([\dL, ]*)\) and data type "
    r"(\w+)\s"
)
_IN_A_LOG = (
    r"(?<!OutOf)MemoryError(?:: (?:Unable to allocate|std::bad_alloc|In RandomAccess)| Traceback)"
    r"|(?:instance of '|what\(\): )(?:std::|St9)bad_alloc|could not allocate pinned host memory"
    r"|\[Errno 12\] Cannot allocate memory|The paging file is too small"
)
_SAME_ERROR = 8000
_FIX = (
    "load in batches, keep images as uint8 or float32, and avoid copies of whole arrays. GPU "
    "settings do not help"
)


def check(last_words: str) -> Finding | None:
    refusals = _REFUSAL.findall(last_words)
    return finding(refusals[-1].strip()[:300], figures.flow(last_words)) if refusals else None


def finding(line: str, text: str) -> Finding:
    found = Finding(ID, "problem", "a request for RAM was refused", evidence=[line], fix=_FIX)
    array = _ARRAY.search(text)
    if array is not None:
        shape = figures.to_shape(array[2])
        size = figures.shape_bytes(shape, array[3]) or figures.to_bytes(array[1] or "")
        found.title = f"a request for {words.size(size)} of RAM, for one array, was refused"
        found.facts.update(requested_bytes=size, shape=shape, dtype=array[3])
        if array[3] == "float64":
            found.evidence.append(
                f"it is float64, NumPy's default; as float32 it is {words.size(size / 2)}"
            )
    return found


@hearings.ARITHMETIC.rule(order=10)
def check_failure(failure: Failure) -> Finding | None:
    if not failure.on_host:
        return None
    size = f"{words.size(failure.requested)} of " if failure.requested else ""
    title = f"TensorFlow was refused {size}host RAM; this is not GPU memory"
    return failure_evidence.problem(ID, title, failure, f"shrink that tensor or its batch; {_FIX}")


@hearings.LOG.rule(order=70)
def check_log(log: Log) -> Finding | None:
    line = log.find(_IN_A_LOG) or log.find_line(r"(?:\w+\.)*MemoryError:?")
    if line is None:
        return None
    found = finding(log.quote(line), log.text[line.start() :] + " ")
    # Inside a data pipeline the error is told twice, and the second time has the loader's frames.
    repeats = [
        each for each in log.find_all(_IN_A_LOG) if each.start() - line.start() < _SAME_ERROR
    ]
    found.location = tracebacks.location(log, (repeats or [line])[-1].start())
    pinned = log.find(r"pinned host memory of size: (\d{1,20})\s")
    if pinned is not None and not found.facts:
        found.facts["requested_bytes"] = int(pinned[1])
        found.title = f"a request for {words.size(int(pinned[1]))} of pinned RAM was refused"
        found.fix = "this RAM stages copies to and from the GPU; feed and fetch smaller batches"
    return found
