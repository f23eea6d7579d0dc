"""Finds what filled a pool too quickly, or too invisibly, for a trend to show it."""

import ast

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.fixes import trimming
from tensormedic.analysis.leaks import gpu_growth
from tensormedic.analysis.leaks.case import GrowthCase
from tensormedic.analysis.oom.crash import Crash
from tensormedic.analysis.rules.leaks import (
    graph_growth,
    model_accumulation,
    retained_objects,
    retracing,
)
from tensormedic.analysis.source import additions, bounds
from tensormedic.analysis.source.additions import Addition
from tensormedic.analysis.source.files import Sources
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import HeldTensors, Holder, Place, Recording

_FILLING_SHARE = 0.3  # of the pool
_FEWEST_ITEMS = 6


def find(recording: Recording, crash: Crash) -> Finding | None:
    if crash.event is None or not crash.failure.pool.limit:
        return None
    sources, enough = Sources(recording.sources), _FILLING_SHARE * crash.failure.pool.limit
    kept = (
        _container(crash, each, sources)
        for each in crash.event.tensors
        if held(crash, each) >= enough
    )
    return next(filter(None, kept), None) or _counted(recording, crash, enough)


def held(crash: Crash, tensors: HeldTensors) -> int:
    """The bytes that lie in the pool that failed."""
    return tensors.bytes if crash.pool is None else tensors.gpu_bytes


def _container(crash: Crash, tensors: HeldTensors, sources: Sources) -> Finding | None:
    assert crash.event is not None
    if tensors.length < _FEWEST_ITEMS or tensors.in_library or "variable" in tensors.largest:
        return None
    holder = Holder(tensors.path, type=tensors.type, item=tensors.largest, bound=tensors.bound)
    holder.length.append(crash.event.time, tensors.length)
    location, addition = additions.locate(holder, crash.probe, sources)
    stack = crash.event.stack
    if crash.is_early and any(_is_under_a_tape(place, sources) for place in stack):
        return None  # the activations of the first step
    counted = crash.probe.holders.get(tensors.path)
    was_seen_growing = counted is not None and _rose_to_the_end(counted, tensors.length)
    is_added_in_the_loop = (
        addition is not None
        and _shares_a_loop(addition, stack)
        and bounds.emptied_at(holder, addition) is None
    )
    gains_one_a_step = not crash.is_early and abs(tensors.length - crash.steps) <= 2
    if not (was_seen_growing or is_added_in_the_loop or gains_one_a_step):
        return None
    size = held(crash, tensors)
    return Finding(
        retained_objects.ID,
        "problem",
        f"{holder.path} keeps every tensor added to it",
        location,
        holder.path,
        {"held_bytes": size, "items": tensors.length, "bytes_per_item": size // tensors.length},
        [
            f"this {holder.type} held {words.counted(tensors.length, 'item')}, "
            f"{words.size(size)} in all"
        ],
        trimming.fix_for(holder, addition, size / tensors.length),
    )


def _rose_to_the_end(holder: Holder, final_length: int) -> bool:
    lengths = [*holder.length.values, final_length]
    distinct = list(dict.fromkeys(lengths))
    return (
        len(distinct) >= 3
        and lengths == sorted(lengths)
        and final_length > lengths[-min(4, len(lengths))]
    )


def _is_under_a_tape(place: Place, sources: Sources) -> bool:
    file = sources.file(place.file)
    statement = file.statement(place.line)
    blocks = (
        [each for each in file.ancestors(statement) if isinstance(each, ast.With)]
        if statement
        else []
    )
    return any("GradientTape" in ast.unparse(item) for block in blocks for item in block.items)


def _shares_a_loop(addition: Addition, stack: tuple[Place, ...]) -> bool:
    loops = [
        n for n in addition.file.ancestors(addition.node) if isinstance(n, ast.For | ast.While)
    ]
    return any(
        place.file == addition.file.path and loop.lineno <= place.line <= (loop.end_lineno or 0)
        for loop in loops
        for place in stack
    )


def _counted(recording: Recording, crash: Crash, enough: float) -> Finding | None:
    """Traces, models or ops that kept rising until the failure."""
    assert crash.event is not None
    probe = crash.probe
    counters = [
        each
        for family in ("traces", "models-built", "ops")
        for each in probe.family(family).values()
    ]
    moments = sorted({time for each in counters for time in each.times if time <= crash.event.time})
    floor = gpu_growth.in_use(probe)
    if len(moments) < 3:
        return None
    # By the third moment the model has been built, and its weights are no growth.
    if floor and floor.rise(moments[2], crash.event.time) < enough / 3:
        return None
    steps = [each.times[-1] for each in probe.family("step").values()]
    # The failing step is counted only when the error is made.
    start, end = (
        moments[0],
        min(max(steps, default=moments[-1]), crash.event.time - gpu_growth.RETRY_S),
    )
    end = max(end, moments[-2])
    if end <= start:
        return None
    rate = enough / (end - start)
    rise = Growth(start, end, 0, enough, rate, rate, rate, 0, enough)
    case = GrowthCase(probe, rise, Sources(recording.sources), 0, on_gpu=True)
    claims = model_accumulation.check(case) + retracing.check(case)
    found = [claim.finding for claim in claims if _is_a_crowd(claim.finding)]
    found += [] if crash.is_early else [claim.finding for claim in graph_growth.check(case)]
    if found and not floor:
        found[0].evidence.append(
            "its part in the failure is inferred from this count, which rose until then; this "
            "TensorFlow gives no figure for the pool over time"
        )
    return found[0] if found else None


def _is_a_crowd(finding: Finding) -> bool:
    count = finding.facts.get("graphs_alive", finding.facts.get("models_built"))
    return isinstance(count, int) and count >= _FEWEST_ITEMS
