"""One large buffer was requested in RAM. Nothing has failed, and there is no 10% cap.

    Allocation of 2457600000 exceeds 10% of free system memory.

Fix: none if the run goes on. If it dies, look for an array of that size.

Facts: `requested_bytes`.
"""

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.logs.log import Log

PHRASES = ("exceeds 10% of",)


def check_log(log: Log) -> Notice | None:
    lines = log.find_all(r"Allocation of (\d{1,20}) exceeds 10% of")
    if not lines:
        return None
    largest = max(lines, key=lambda each: int(each[1]))
    return Notice(
        f"TensorFlow asked for one buffer of {words.size(int(largest[1]))} in RAM; that in "
        "itself is no failure",
        {"requested_bytes": int(largest[1])},
        [log.quote(largest), "there is no 10% cap to raise"],
        "ignore it if the run goes on. If the run dies, look for an array of that size, "
        "often a whole data set passed to fit, and feed it in batches",
    )
