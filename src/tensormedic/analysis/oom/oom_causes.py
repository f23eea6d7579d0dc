"""Tells apart the reasons for which an allocation fails in a recorded run."""

import re
from dataclasses import dataclass

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.gpu import usage
from tensormedic.analysis.leaks import gpu_growth
from tensormedic.analysis.oom import failure_evidence, failure_findings, pool_leak
from tensormedic.analysis.oom.crash import Crash
from tensormedic.analysis.rules.gpu import gpu_held_by_other_process
from tensormedic.analysis.rules.host import host_alloc_failed
from tensormedic.analysis.rules.oom import oom_details_missing, oversized_tensor, pool_exhausted
from tensormedic.recording.model import Recording

_LEAKED_SHARE = 0.1  # of the pool
_CROWDING_SHARE, _NO_ROOM_SHARE = 0.25, 0.8  # of the card
_SMALLEST_LISTED_SHARE = 0.01


@dataclass(frozen=True)
class Autopsy:
    findings: list[Finding]
    leak: Finding | None = None  # the one that filled the pool; it may be one that was known


def sentence(crash: Crash) -> str:
    at = f" at {crash.location}" if crash.location else ""
    return f"the program ran out of memory{at}, when {failure_evidence.request(crash.failure)}"


def perform(recording: Recording, crash: Crash, leaks: list[Finding]) -> Autopsy:
    """`leaks` are the growth problems that the trends have shown."""
    failure = crash.failure
    found = failure_findings.explain_failure(failure)
    ids = {each.id for each in found}
    crowd = _crowd(recording, crash)
    is_final = crash.is_fatal or gpu_growth.ended_by_exhaustion(crash.probe)
    if is_final and not ids & {oversized_tensor.ID, host_alloc_failed.ID}:
        leak = _known_leak(crash, leaks) or pool_leak.find(recording, crash)
        if leak is not None:
            leak.evidence += [_filled(crash), *failure_evidence.evidence(failure), *_largest(crash)]
            leak.facts = {**failure_evidence.facts(failure), **leak.facts, **_facts(crash)}
            return Autopsy([] if leak in leaks else [leak], leak)
    if crowd is not None:
        crowd.evidence += failure_evidence.evidence(failure)
        crowd.facts.update(failure_evidence.facts(failure))
        found = [crowd]
    elif crash.is_early and ids & {pool_exhausted.ID, oom_details_missing.ID}:
        known = pool_exhausted.ID in ids or (crash.pool is not None and not failure.pool.unclaimed)
        early = pool_exhausted.in_the_first_step(failure)
        found = [
            early if known and each.id in failure_findings.ARITHMETIC_IDS else each
            for each in found
        ]
    # One failure is one finding: the root cause, with the arithmetic as its evidence.
    for rest in found[1:]:
        found[0].evidence += (
            rest.evidence if rest.id in failure_findings.ARITHMETIC_IDS else [rest.title]
        )
    found = found[:1]
    found[0].evidence += _own_limit(recording, crash)
    if not crash.is_early and crash.steps:
        found[0].evidence.append(f"it came in step {crash.steps:,}, with no leak found before it")
    found[0].evidence += _largest(crash)
    for finding in found:
        finding.location = crash.location
        finding.facts.update(_facts(crash))
        if not crash.is_fatal:
            finding.severity = "warning"
            finding.evidence.append("the job did not end with this error")
    return Autopsy(found)


def _known_leak(crash: Crash, leaks: list[Finding]) -> Finding | None:
    memory = "host" if crash.pool is None else "gpu"
    enough = _LEAKED_SHARE * (crash.failure.pool.limit or 0)
    for leak in leaks:
        sizes = [leak.facts.get(name) for name in ("growth_bytes", "held_bytes")]
        is_large = any(isinstance(size, int) and size >= enough for size in sizes)
        if leak.facts.get("memory") == memory and is_large:
            return leak
    return None


def _own_limit(recording: Recording, crash: Crash) -> list[str]:
    start, pool = crash.probe.gpu_start, crash.pool
    card = recording.cards.get(pool.card) if pool and pool.card is not None else None
    if card is None or start is None or not start.limited:
        return []
    return [f"that limit is one that you set; the card has {words.size(card.total_bytes)}"]


def _filled(crash: Crash) -> str:
    at = f" at {crash.location}" if crash.location else ""
    step = f" in step {crash.steps:,}" if crash.steps else ""
    return f"it filled the pool, and an allocation failed{at}{step}"


def _facts(crash: Crash) -> dict[str, object]:
    tensors = crash.event.tensors if crash.event else []
    held = [
        {"path": each.path, "bytes": pool_leak.held(crash, each), "count": each.count}
        for each in tensors
        if pool_leak.held(crash, each)
    ]
    return {
        "memory": "host" if crash.pool is None else "gpu",
        "steps": crash.steps,
        "largest_tensors": held,
    }


def _largest(crash: Crash) -> list[str]:
    tensors = crash.event.tensors if crash.event else []
    smallest = _SMALLEST_LISTED_SHARE * max(
        (pool_leak.held(crash, each) for each in tensors), default=0
    )
    rows = [
        f"\n    {words.size(size):>8}  {each.path}: "
        + (
            f"{each.count:,} tensors, up to {words.one(each.largest)}"
            if each.count > 1
            else each.largest
        )
        for each in tensors
        if (size := pool_leak.held(crash, each)) > smallest
    ]
    return ["the largest tensors that your variables held:" + "".join(rows[:5])] if rows else []


def _crowd(recording: Recording, crash: Crash) -> Finding | None:
    """Others are the cause if they took much of the card, and it would have fitted without."""
    pool, dump = crash.pool, crash.failure.pool
    card = recording.cards.get(pool.card) if pool and pool.card is not None else None
    if card is None or crash.event is None or crash.process is None or pool is None:
        return None
    others = usage.neighbours(recording, card, crash.event.time, {crash.process.pid})
    needed = (dump.in_use or 0) + (crash.failure.requested or 0)
    start = crash.probe.gpu_start
    hit_own_limit = start and start.limited and (dump.limit or 0) + others.bytes < card.total_bytes
    if others.share < _CROWDING_SHARE or needed > card.total_bytes or hit_own_limit:
        return None
    return gpu_held_by_other_process.finding(others, "problem")


def no_room_to_start(recording: Recording) -> Finding | None:
    """With the card full, CUDA cannot even make its context, and no allocator reports that."""
    if recording.ending is None or not re.search(
        gpu_held_by_other_process.NO_CONTEXT, recording.stderr
    ):
        return None
    job = {process.pid for process in recording.processes}
    crowds = [
        usage.neighbours(recording, each, recording.ending.time, job)
        for each in recording.cards.values()
    ]
    fullest = max(crowds, key=lambda each: each.share, default=None)
    if fullest is None or fullest.share < _NO_ROOM_SHARE:
        return None
    found = gpu_held_by_other_process.finding(fullest, "problem")
    found.evidence.append("CUDA reported that it was out of memory as it started on that card")
    found.facts["memory"] = "gpu"
    return found
