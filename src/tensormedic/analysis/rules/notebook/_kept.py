"""What the rules about a notebook's hidden references share."""

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Notice
from tensormedic.recording.model import Kept, ProbeData
from tensormedic.runtime.shared.terms import TRACEBACK

_NOTABLE_BYTES = 32 * words.MIB
_MOST_LISTED = 5


def notice(subject: str, probe: ProbeData, by_traceback: bool, fix: str) -> Notice | None:
    kept = [e for e in probe.notebook.kept if e.path.startswith(TRACEBACK) == by_traceback]
    total = sum(each.bytes for each in kept)
    if total < _NOTABLE_BYTES:
        return None
    title = f"{subject} keeps {words.size(total)} that no variable of yours refers to"
    notes = list(map(_sentence, kept[:_MOST_LISTED]))
    return Notice(title, {"held_bytes": total}, notes, fix, holder=kept[0].path)


def _sentence(kept: Kept) -> str:
    on_gpu = f", {words.size(kept.gpu_bytes)} of it on the GPU" if kept.gpu_bytes else ""
    path = kept.path.removeprefix(TRACEBACK + ".")
    return f"{path} ({kept.type or 'object'}) holds {words.size(kept.bytes)}{on_gpu}"
