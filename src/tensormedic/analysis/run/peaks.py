"""Takes a run's peaks through the rules, and says what they add to its summary."""

from tensormedic.analysis import classify, rules
from tensormedic.analysis.classify import Cause
from tensormedic.analysis.finding import Memory, Verdict
from tensormedic.analysis.peak import find
from tensormedic.analysis.peak.peak import Peak
from tensormedic.analysis.peak.pressure import PeakEvidence
from tensormedic.analysis.rule_set import guarded
from tensormedic.analysis.run.ending import RunEnd
from tensormedic.recording.model import Recording

Peaks = list[Cause[PeakEvidence]]

_NO_ROOM = "the job needs more at once than there is room for, and no leak was found"


def classified(recording: Recording, end: RunEnd, growing: set[Memory]) -> Peaks:
    """`growing` names the memories in which a leak or a buffer is the problem."""
    crash = end.crash if end.crash and end.crash.is_fatal else None
    explained = growing | {crash.memory} if crash else growing
    found: list[Peak] = []
    with guarded(rules.PEAK.rules[0]):
        found += filter(None, [find.in_ram(recording, bool(end.victim or recording.stops))])
        found += find.in_pools(recording, crash.pool if crash else None)
    return [
        classify.peak(evidence, evidence.peak.memory in explained)
        for peak in found
        for evidence in rules.PEAK.run(peak)
    ]


def heights(peaks: Peaks) -> dict[str, int]:
    found: dict[str, int] = {}
    for peak in (each.evidence.peak for each in peaks):
        found[peak.name] = found.get(peak.name, 0) + peak.bytes
    return found


def summary(peaks: Peaks, verdict: Verdict, told: str) -> str:
    for found in (each.evidence for each in peaks if each.severity == "problem"):
        if found.peak.has_run_out:
            return _NO_ROOM if verdict == "out-of-memory" else told
        return f"{told}; but {found.peak.name} came to {found.share_of_room:.0%} of its room"
    return told
