"""oom-details-missing: TensorFlow's allocator failed, and no figures say why."""

import re

from tensormedic.analysis.finding import Finding

ID = "oom-details-missing"

_ERROR = re.compile(r"^[\w.]*ResourceExhaustedError\b.*", re.MULTILINE)
_DETAIL = re.compile(r"OOM when allocating.*")


def check(last_words: str) -> Finding | None:
    errors = _ERROR.findall(last_words)
    if not errors:
        return None
    return Finding(
        ID,
        "problem",
        "the program died when TensorFlow's allocator ran out of memory",
        evidence=[(_DETAIL.findall(last_words) or errors)[-1].strip()[:300]],
        fix="if it failed in the first steps, use a smaller batch or input; if later, look for "
        "tensors or traces that pile up",
    )
