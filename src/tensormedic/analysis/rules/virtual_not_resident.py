"""virtual-not-resident: the large number in `top` is address space."""

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding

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
