"""The job reached the cap of `--max-ram`, with no steady growth before.

After a leak, the stop is the report's `ending` instead.

    tensormedic run --max-ram 2GiB load_everything.py

Fix: load data in batches, or raise the cap.

Facts: `rss_bytes`, `limit_bytes`.
"""

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding
from tensormedic.recording.model import Stop

ID = "max-ram-reached"


def finding(stop: Stop) -> Finding:
    return Finding(
        ID,
        "problem",
        f"the job needs more than {words.size(stop.cap_bytes)} at once, or grew too fast to follow",
        facts={"rss_bytes": stop.bytes, "limit_bytes": stop.cap_bytes},
        fix="load data in batches, shrink shuffle buffers and worker counts, or raise --max-ram",
    )
