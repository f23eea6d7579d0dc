"""An optional scratch buffer was refused, and another algorithm was used.

    ... The caller indicates that this is not a failure, ...

Fix: none is needed. At worst the step is slower.

Facts: `requested_bytes`, `count`.
"""

from tensormedic.analysis import figures, words
from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.logs.log import Log

PHRASES = ("is not a failure",)

_REFUSED = (
    rf"(?:allocate ({figures.SIZE})(?: with freed_by_count=\d+)?\. )?The caller "
    r"indicates that this is not a failure"
)


def check_log(log: Log) -> Notice | None:
    lines = log.find_all(_REFUSED) if "The caller indicates" in log.text else []
    if not lines:
        return None
    size = figures.to_bytes(lines[0][1]) if lines[0][1] else None
    about = f" about {words.size(size)}" if size else ""
    return Notice(
        f'the "ran out of memory" line{about} is no failure: an optional workspace was '
        "refused, and a slower algorithm was used",
        {"count": len(lines), **({"requested_bytes": size} if size else {})},
    )
