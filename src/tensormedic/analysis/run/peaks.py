"""Takes a run's peaks through the rules, and says what they add to its summary."""

from dataclasses import replace

from tensormedic.analysis import classify, rules
from tensormedic.analysis.classify import Cause
from tensormedic.analysis.finding import Verdict
from tensormedic.analysis.leaks.merge import Leak
from tensormedic.analysis.peak import find
from tensormedic.analysis.peak.peak import Part, Peak
from tensormedic.analysis.peak.pressure import PeakEvidence
from tensormedic.analysis.rule_set import guarded
from tensormedic.analysis.run.ending import RunEnd
from tensormedic.recording.model import Recording

Peaks = list[Cause[PeakEvidence]]

_NO_ROOM = "the job needs more at once than there is room for, and no leak was found"


def classified(recording: Recording, end: RunEnd, leaks: list[Leak]) -> Peaks:
    crash = end.crash if end.crash and end.crash.is_fatal else None
    found: list[Peak] = []
    with guarded(rules.PEAK.rules[0]):
        found += filter(None, [find.in_ram(recording, bool(end.victim or recording.stops))])
        found += find.in_pools(recording, crash.pool if crash else None)
    failed = crash.memory if crash else None
    causes = []
    for each in (evidence for peak in found for evidence in rules.PEAK.run(peak)):
        reasons = [leak.cause.evidence for leak in leaks if _explains(leak, each)]
        is_leak = not all(reason.is_bounded for reason in reasons)
        told = _after_a_leak(each) if is_leak else each
        causes.append(classify.peak(told, bool(reasons) or each.peak.memory == failed))
    return causes


def _after_a_leak(found: PeakEvidence) -> PeakEvidence:
    """Drops the remedy, which is no cure for a leak, and the names that may be the leak's."""
    unsure = found.peak.of_kind("activations", "predictions", "temporaries", "line")
    size = sum(each.bytes for each in unsure)
    parts = [each for each in found.peak.parts if each not in unsure]
    parts += [Part("what the steps took or leaked", "line", size)] * bool(size)
    parts.sort(key=lambda each: (each.kind == "rest", -each.bytes))
    return replace(
        found, peak=replace(found.peak, parts=parts), remedy=None, location=None, holder=None
    )


def _explains(leak: Leak, found: PeakEvidence) -> bool:
    """Returns whether growth is the reason for a peak. A buffer may have filled well before it."""
    growth, remedy = leak.cause.evidence, found.remedy
    if leak.memory != found.peak.memory or leak.cause.severity != "problem":
        return False
    if not growth.is_bounded or not found.peak.has_run_out or remedy is None:
        return True
    if growth.location is None:
        return False
    return remedy.is_general or growth.location.line == remedy.origin.place.line


def is_to_blame(peaks: Peaks) -> bool:
    return any(each.severity == "problem" and each.evidence.peak.has_run_out for each in peaks)


def untold(leaks: list[Leak], peaks: Peaks, verdict: Verdict) -> list[Leak]:
    """Leaves out the growth that is told as a part of a peak."""
    if is_to_blame(peaks):
        leaks = [each for each in leaks if each.memory != "host"]
    return [e for e in leaks if "one-off" not in e.cause.excuses or verdict == "inconclusive"]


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
