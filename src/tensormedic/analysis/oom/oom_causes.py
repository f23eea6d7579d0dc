"""Finds the one reason for which an allocation failed in a recorded run."""

from dataclasses import dataclass, field, replace

from tensormedic.analysis import classify, rules
from tensormedic.analysis.classify import Cause
from tensormedic.analysis.evidence import Evidence, Notice
from tensormedic.analysis.leaks import detect
from tensormedic.analysis.leaks.merge import Leak
from tensormedic.analysis.oom import failure_causes, pool_leak
from tensormedic.analysis.oom.crash import Crash

# A leak that has taken less of the pool than this did not cause the failure.
_LEAKED_SHARE = 0.1


@dataclass(frozen=True)
class OomCause:
    cause: Cause[Evidence]
    is_leak: bool = False
    leak: Leak | None = None  # where a trend has shown it too
    supporting: list[Cause[Notice]] = field(default_factory=list)


def find(crash: Crash, leaks: list[Leak]) -> OomCause | None:
    found = failure_causes.find(crash.failure)
    ids = {each.id for each in found}
    is_final = crash.is_fatal or detect.ended_by_exhaustion(crash.probe)
    if is_final and not ids & {"oversized-tensor", "host-alloc-failed"}:
        if known := next((each for each in leaks if _has_filled(crash, each)), None):
            return OomCause(known.cause, is_leak=True, leak=known)
        if unseen := pool_leak.find(crash):
            return OomCause(classify.alone(unseen), is_leak=True)
    told = rules.CRASH.first(crash)
    is_full = "pool-exhausted" in ids or (
        "oom-details-missing" in ids and crash.pool is not None and not crash.failure.pool.unclaimed
    )
    if told and told.rule.id != "pool-exhausted":
        found = [classify.alone(told)]
    elif told and is_full:
        found = [classify.alone(told) if each.is_pool_arithmetic else each for each in found]
    if not found:
        return None
    located = replace(found[0], evidence=replace(found[0].evidence, location=crash.location))
    return OomCause(classify.at_a_crash(located, crash.is_fatal), supporting=found[1:])


def _has_filled(crash: Crash, leak: Leak) -> bool:
    size = max(leak.grown_bytes, leak.cause.evidence.held_bytes)
    is_large = size >= _LEAKED_SHARE * (crash.failure.pool.limit or 0)
    return leak.cause.severity == "problem" and leak.memory == crash.memory and is_large
