"""The job reached the cap of `--max-ram`, with no steady growth before.

After a leak, the stop is the report's `ending` instead. The `peak-memory` finding beside it has
the line and its fix.

    tensormedic run --max-ram 2GiB load_everything.py

Fix: load data in batches, or raise the cap.

Facts: `rss_bytes`, `limit_bytes`.
"""

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Notice
from tensormedic.recording.model import Recording


def check(recording: Recording) -> Notice | None:
    if not recording.stops:
        return None
    stop = recording.stops[-1]
    return Notice(
        f"the job needs more than {words.size(stop.cap_bytes)} at once, or grew too fast to follow",
        {"rss_bytes": stop.bytes, "limit_bytes": stop.cap_bytes},
        fix="load data in batches, shrink shuffle buffers and worker counts, or raise --max-ram",
    )
