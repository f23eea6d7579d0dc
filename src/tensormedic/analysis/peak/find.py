"""Finds a run's peaks: one in RAM, and one in each of TensorFlow's pools on a GPU."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from tensormedic.analysis import timeline, words
from tensormedic.analysis.peak import model_parts, rises, variables
from tensormedic.analysis.peak.in_process import Breakdown
from tensormedic.analysis.peak.peak import Origin, Part, Peak
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import (
    Inventory,
    PeakReading,
    Pool,
    ProbeData,
    Process,
    Recording,
    Spot,
    Weights,
)

_SMALLEST_LISTED_SHARE = 0.01
# A process that holds this much of the job is the subject, even if it is a worker.
_DOMINANT_SHARE = 0.7
_WORKERS_OWN_SHARE = 0.5
# The probe takes an inventory only when a pool's peak has risen by a twentieth.
_SAME_PEAK = 0.94


def in_ram(recording: Recording, has_run_out: bool) -> Peak | None:
    if not recording.peaks:
        return None
    reading, sources = recording.peaks[-1], Sources(recording.sources)
    members = {
        e.pid: e
        for e in recording.processes
        if e.pid in reading.by_pid and e.started <= reading.time
    }
    if not members:
        return None
    process = _subject(members, reading)
    size = min(reading.bytes, reading.by_pid[process.pid])
    breakdown = Breakdown(process, reading.time, size, sources)
    shared = min(reading.bytes - size, round(recording.shared.apart.at(reading.time)))
    others = [each for each in members.values() if each is not process]
    at, others_bytes = breakdown.at, reading.bytes - size - shared
    parts = [
        *breakdown.parts(),
        Part("shared memory", "shared-memory", shared),
        _workers(others, reading, others_bytes, at, sources) if others else _rest(others_bytes),
    ]
    return Peak(
        "host",
        "RAM",
        reading.bytes,
        reading.time,
        reading.time
        - max([recording.started, *(e for e in recording.restarts if e < reading.time)]),
        reading.ceiling_bytes,
        at,
        _tidied(parts, reading.bytes),
        sources,
        process.probe or ProbeData(),
        breakdown.inventory,
        has_run_out=has_run_out,
    )


def _subject(members: dict[int, Process], reading: PeakReading) -> Process:
    """Returns the process whose parts are named: the largest, or the parent of those like it."""
    found = max(members.values(), key=lambda each: reading.by_pid[each.pid])
    parent = members.get(found.parent or 0)
    if parent is None or parent.probe is None or timeline.stepping(found.probe):
        return found
    own_bytes = reading.by_pid[found.pid] - reading.by_pid[parent.pid]  # a fork has its parent's
    return found if own_bytes >= _DOMINANT_SHARE * reading.bytes else parent


def _workers(
    others: list[Process], reading: PeakReading, size: int, at: Origin | None, sources: Sources
) -> Part:
    """Makes one part of the other processes. If a line of theirs made most of it, that is named."""
    name = f"{len(others)} other process{'es' * (len(others) > 1)}"
    largest = max(others, key=lambda each: reading.by_pid[each.pid])
    inside = Breakdown(largest, reading.time, reading.by_pid[largest.pid], sources).parts()
    made = [
        e
        for e in _tidied(inside, reading.by_pid[largest.pid])
        if e.origins and e.origins[0].is_seen
    ]
    if made and made[0].bytes * len(others) >= _WORKERS_OWN_SHARE * size:
        return Part(
            f"{name}; one has {made[0].name}", "workers", size, made[0].origins, doing="own"
        )
    return Part(name, "workers", size, (at,) if at else ())


def _rest(size: int) -> Part:
    return Part("the rest", "rest", size)


def _tidied(parts: list[Part], total: int) -> list[Part]:
    """Joins the parts of one name, and puts the slight ones into the rest."""
    joined: dict[str, Part] = {}
    for part in parts:
        earlier = joined.get(part.name)
        joined[part.name] = replace(earlier, bytes=earlier.bytes + part.bytes) if earlier else part
    least = max(1, _SMALLEST_LISTED_SHARE * total)
    named = [each for each in joined.values() if each.bytes >= least and each.kind != "rest"]
    rest = total - sum(each.bytes for each in named)
    return sorted(named, key=lambda each: -each.bytes) + [_rest(rest)] * (rest > 0)


def in_pools(recording: Recording, exhausted: Pool | None) -> Iterator[Peak]:
    for probe in recording.probes:
        for index, pool in enumerate(probe.pools):
            looks = [each for each in probe.inventories if index < len(each.pools)]
            if looks and pool.peak and max(pool.peak.values) >= words.MIB:
                peak = _in_pool(recording, probe, index, looks)
                yield replace(peak, has_run_out=pool is exhausted)


def _in_pool(recording: Recording, probe: ProbeData, index: int, looks: list[Inventory]) -> Peak:
    pool, sources = probe.pools[index], Sources(recording.sources)
    failures = [each.peaks[index] for each in probe.exhaustions if index < len(each.peaks)]
    size = round(max(*pool.peak.values, *failures, *(each.pools[index][1] for each in looks)))
    look = next((each for each in looks if each.pools[index][1] >= _SAME_PEAK * size), looks[-1])
    at = _line_in_pool(probe, index, look, size, sources)
    parts = _tidied(list(_within(size, _pool_parts(probe, index, look, size, at, sources))), size)
    name = f"GPU {index if pool.card is None else pool.card}"
    age_s, limit = look.time - recording.started, pool.limit_bytes or None
    return Peak("gpu", name, size, look.time, age_s, limit, at, parts, sources, probe, look, index)


def _line_in_pool(
    probe: ProbeData, index: int, look: Inventory, size: int, sources: Sources
) -> Origin | None:
    """Returns the line that failed, or the innermost that ran both before and after the peak."""
    failed = [e.stack for e in probe.exhaustions if e.stack and size in e.peaks[index : index + 1]]
    if failed:
        return Origin(sources.statement_start(failed[0][0]), True)
    if index not in look.pool_stacks or look.pools[index][1] < _SAME_PEAK * size:
        return None
    before, after = (rises.by_statement(Spot(e), sources).stack for e in look.pool_stacks[index])
    common = list(
        takewhile(lambda pair: pair[0] == pair[1], zip(before[::-1], after[::-1], strict=False))
    )
    return Origin(common[-1][0], True) if common else None


def _pool_parts(
    probe: ProbeData, index: int, look: Inventory, size: int, at: Origin | None, sources: Sources
) -> Iterator[Part]:
    weights = look.weights.get(index, Weights())
    yield model_parts.weights(weights, weights.bytes)
    yield model_parts.optimizer(weights.state_bytes)
    for each in (variable for variable in look.variables if index in variable.pools):
        origins = variables.written_origins(variables.bindings(each, sources), look.spot.stack)
        yield variables.part(each, each.pools[index], origins)
    origins, where = ((at,), f" at {sources.location(at.place)}") if at else ((), "")
    if any(each.at(look.time) for each in probe.family("step").values()):
        yield model_parts.gradients(weights.bytes)
        name = f"activations and other tensors of the step{where}"
        yield Part(name, "activations", size, origins, doing=look.spot.doing if at else "step")
    else:
        yield Part(f"temporaries{where}", "temporaries", size - look.pools[index][0], origins)


def _within(total: int, parts: Iterator[Part]) -> Iterator[Part]:
    """Cuts the parts, in their order, to what is left of the total."""
    for part in parts:
        size = max(0, min(part.bytes, total))
        total -= size
        yield replace(part, bytes=size)
