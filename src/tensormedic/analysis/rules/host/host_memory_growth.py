"""Three or more samples from `top` or `ps` show one process's resident memory rising.

Samples cannot tell a leak from a buffer that is filling.

      PID     RSS CMD
     4242 1400000 python train.py
     4242 2600000 python train.py
     4242 3800000 python train.py

Fix: run it under `tensormedic run`, which names the line.

Facts: `pid`, `rss_bytes`, `virt_bytes`, `samples`.
"""

from itertools import pairwise

from tensormedic.analysis import hearings, words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.logs import processes, tracebacks
from tensormedic.analysis.logs.log import Log

ID = "host-memory-growth"

_FEWEST_SAMPLES = 3
_SMALLEST_RISE = 0.05
_LEVELLED_OFF = 0.1  # of the mean rise


@hearings.LOG.rule(order=140)
def check_log(log: Log) -> Finding | None:
    rising = [
        rows
        for rows in processes.python_rows(log).values()
        if _is_rising([r.resident_bytes for r in rows])
    ]
    if not rising:
        return None
    rows = max(rising, key=lambda each: each[-1].resident_bytes - each[0].resident_bytes)
    last = rows[-1]
    return Finding(
        ID,
        "warning",
        f"the resident memory of process {last.pid} keeps rising, from "
        f"{words.size(rows[0].resident_bytes)} to {words.size(last.resident_bytes)}",
        facts={
            "pid": last.pid,
            "rss_bytes": last.resident_bytes,
            "virt_bytes": last.virtual_bytes or None,
            "samples": len(rows),
        },
        evidence=[f"it rose over {len(rows)} samples, and had not levelled off by the last"],
        fix=fix(
            "to tell a leak from a buffer that is filling, and to get the line, run:",
            [tracebacks.run_command(log)],
        ),
    )


def _is_rising(sizes: list[int]) -> bool:
    if len(sizes) < _FEWEST_SAMPLES or sizes[-1] <= (1 + _SMALLEST_RISE) * sizes[0]:
        return False
    rises = [after - before for before, after in pairwise(sizes)]
    late, mean = rises[-max(1, len(rises) // 3) :], sum(rises) / len(rises)
    return (
        sum(each > 0 for each in rises) >= 0.8 * len(rises)
        and sum(late) / len(late) >= _LEVELLED_OFF * mean
    )
