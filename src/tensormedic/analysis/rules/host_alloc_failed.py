"""host-alloc-failed: the program died because a request for RAM was refused."""

import re

from tensormedic.analysis.finding import Finding

ID = "host-alloc-failed"

_REFUSAL = re.compile(r"^(?:[\w.]*MemoryError\b|\s*what\(\):\s+std::bad_alloc).*", re.MULTILINE)


def check(last_words: str) -> Finding | None:
    refusals = _REFUSAL.findall(last_words)
    if not refusals:
        return None
    return Finding(
        ID,
        "problem",
        "the program died when a request for RAM was refused",
        evidence=[refusals[-1].strip()[:300]],
        fix="the traceback above names the line; load in batches there, keep data as uint8 or "
        "float32, and avoid copies of whole arrays",
    )
