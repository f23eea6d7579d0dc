"""The large number in `top` is address space, and takes no RAM.

It is reported when VIRT is over 2 GiB and five times RES.

      PID    VIRT    RES COMMAND
     4242   27.0g   1.3g python

Fix: none is needed. Watch RES, and do not cap VIRT with `ulimit -v`.

Facts: `virt_bytes`, `rss_bytes`, `pid`.
"""

from tensormedic.analysis import hearings, words
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.logs import processes
from tensormedic.analysis.logs.log import Log

ID = "virtual-not-resident"

_RATIO = 5
_ALARMING_BYTES = 2048 * words.MIB


def check(virtual_bytes: int, resident_bytes: int) -> Finding | None:
    if virtual_bytes < max(_RATIO * resident_bytes, _ALARMING_BYTES):
        return None
    return Finding(
        ID,
        "normal",
        f"{words.size(virtual_bytes)} of VIRT is address space; the process uses "
        f"{words.size(resident_bytes)}",
        facts={"virt_bytes": virtual_bytes, "rss_bytes": resident_bytes},
        evidence=[
            "libraries, thread stacks, malloc's arenas and CUDA reserve addresses that take no RAM "
            "until they are used. Watch RES, and do not cap VIRT with ulimit -v"
        ],
    )


@hearings.LOG.rule(order=190)
def check_log(log: Log) -> Finding | None:
    latest = [rows[-1] for rows in processes.python_rows(log).values()]
    row = max(latest, key=lambda each: each.resident_bytes, default=None)
    found = check(row.virtual_bytes, row.resident_bytes) if row else None
    if row is None or found is None:
        return None
    found.facts["pid"] = row.pid
    return found
