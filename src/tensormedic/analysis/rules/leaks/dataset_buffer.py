"""A `tf.data` `cache`, `shuffle` or `prefetch` takes in more than fits.

The line is where the stage is built. A stage whose size is known and fits is `normal`. So is one
whose elements cannot be sized; the finding then says how large they may be.

    dataset = dataset.repeat().map(augment).cache()

Fix: cache before `repeat`, or on disk; shuffle file names before decoding them.

Facts: `stage`, `bytes_per_item`, `bound_items`, `bound_bytes`.
"""

import ast
from collections.abc import Iterable

from tensormedic.analysis import hearings, timeline, words
from tensormedic.analysis.finding import Finding, Location, fix
from tensormedic.analysis.leaks.case import Claim, GrowthCase
from tensormedic.recording.model import Buffer
from tensormedic.runtime.shared.terms import ENDLESS

ID = "dataset-buffer"

# Allocator padding, and each tensor's own bookkeeping.
_OVERHEAD_FACTOR, _OVERHEAD_BYTES = 1.3, 300
_ONE_TO_MANY = frozenset(["Unbatch", "FlatMap", "Interleave", "ParallelInterleave", "Window"])
_GENERATOR = ["FlatMap", "Tensor"]


@hearings.COUNTED.rule(order=10, host_only=True)
def check(case: GrowthCase) -> list[Claim]:
    latest = {
        (each.site, each.stage): each
        for each in case.probe.buffers
        if each.by_user and each.time < case.growth.end
    }
    suspects = [each for each in latest.values() if _malloc_accounts_for_growth(case, each)]
    claims = [claim for buffer in suspects if (claim := _claim(case, buffer))]
    # Several stages can hold the same elements; the one that cannot stop is the one to change.
    claims.sort(key=lambda each: (each.is_harmless, "bound_items" in each.finding.facts))
    return claims[:1]


def _malloc_accounts_for_growth(case: GrowthCase, buffer: Buffer) -> bool:
    """A buffer's elements are malloc's bytes in use."""
    in_use, held, growth = case.probe.malloc_in_use, case.probe.held, case.growth
    if not in_use or case.version() < (1, 12):  # earlier builds bring their own jemalloc
        return True
    # Under oneDNN, large tensors come from a pool that doubles long before it is written to.
    ahead = in_use.rise(buffer.time, growth.end) - held.rise(buffer.time, growth.start)
    return case.rate_of(in_use) >= 0.3 * growth.rate or ahead >= 0.7 * growth.bytes


def _capacity(buffer: Buffer) -> int | None:
    counts = [
        each for each in (buffer.size, buffer.input_count) if each is not None and each != ENDLESS
    ]
    return min(counts, default=None)


def _claim(case: GrowthCase, buffer: Buffer) -> Claim | None:
    capacity = _capacity(buffer)
    steps = timeline.steps_between(case.probe, buffer.time, case.growth.start)
    element_bytes = buffer.element_bytes
    batch = buffer.batch_size or 1
    if element_bytes is None and buffer.stage == "cache" and case.steps():
        element_bytes = round(case.growth.bytes / (case.steps() * batch))
    if _is_full(case, buffer, capacity, steps) or _is_too_small(case, buffer, capacity):
        return None

    finding = Finding(ID, "problem", "", _location(case, buffer), facts={"stage": buffer.stage})
    if element_bytes is not None:
        finding.facts["bytes_per_item"] = element_bytes
        finding.evidence.append(f"each element takes about {words.size(element_bytes)}")
    finding.evidence.append(
        "it is the data pipeline, not the train step; no Python variable holds this memory"
    )
    if buffer.stage == "cache" and buffer.input_count == ENDLESS:
        finding.title = (
            ".cache() comes after an endless .repeat(), so it stores every element for ever"
        )
        finding.fix = fix(
            "cache the finite data, before repeating it and before any random augmentation:",
            ["dataset = dataset.cache().repeat()"],
        )
    elif capacity is None:
        finding.title = (
            f"{_call(buffer)} is still taking in elements, and how many there are is not known"
        )
        finding.evidence.append(
            "it would level off if the dataset is finite, so it is harmless only if all of it "
            "fits in memory"
        )
        finding.fix = _shrink(buffer, element_bytes)
        if buffer.stage == "cache":
            finding.fix += "\nAn endless source would fill the disk as well, and needs no cache."
    else:
        _judge_bound(case, buffer, finding, capacity, element_bytes)
    return Claim(finding)


def _judge_bound(
    case: GrowthCase, buffer: Buffer, finding: Finding, capacity: int, element_bytes: int | None
) -> None:
    finding.facts["bound_items"] = capacity
    call, full = _call(buffer), words.counted(capacity, "element")
    taken = case.growth.last_bytes - case.probe.held.at(buffer.time, case.growth.first_bytes)
    least_bytes = element_bytes or _least_element_bytes(case, buffer)
    fits = case.fits(capacity * least_bytes - taken if least_bytes else case.growth.bytes)
    if element_bytes is not None:
        finding.facts["bound_bytes"] = capacity * element_bytes
        full += f", about {words.size(capacity * element_bytes)}"
    elif least_bytes and not fits:
        full += f", at least {words.size(capacity * least_bytes)}"
        finding.evidence.append(
            f"memory grew by {words.size(least_bytes)} for each call that the pipeline made to "
            "Python"
        )
    elif fits and case.room is not None:
        finding.evidence.append(
            "the size of an element is not known: they all fit only if each is under "
            + words.size((case.room + max(0.0, taken)) / capacity)
        )
    if fits:
        finding.severity, finding.title = "normal", f"{call} is filling, and stops at {full}"
    else:
        finding.title = f"{call} stops only at {full}, which does not fit"
        finding.fix = _shrink(buffer, least_bytes)


def _call(buffer: Buffer) -> str:
    return f".{buffer.stage}({buffer.size or ''})"


def _least_element_bytes(case: GrowthCase, buffer: Buffer) -> int | None:
    """Python's results have no declared shape, but an element takes one call or more to make."""
    counter = case.probe.counters.get("python-ops")
    calls = case.rise(counter) if counter else 0
    is_generated = buffer.upstream[-2:] == _GENERATOR
    stages = buffer.upstream[:-2] if is_generated else buffer.upstream
    # Calls that only keep pace with the steps are not filling anything.
    if calls < 20 + 1.1 * case.steps() or _ONE_TO_MANY.intersection(stages):
        return None
    return round(case.growth.bytes / calls)


def _is_full(case: GrowthCase, buffer: Buffer, capacity: int | None, steps_before: float) -> bool:
    if buffer.stage == "shuffle":  # it yields nothing until it is full
        return steps_before > 0 or (
            case.steps() > 0 and case.keeps_rising(timeline.step_counters(case.probe))
        )
    if buffer.stage != "cache" or buffer.input_count == ENDLESS:
        return False
    if capacity is not None:
        return steps_before * (buffer.batch_size or 1) >= capacity
    epochs = case.probe.counters.get("epochs")
    if (
        epochs
        and epochs.rise(buffer.time, case.growth.start)
        and not case.sources.mentioning("steps_per_epoch")
    ):
        return True  # an epoch was one whole pass
    # A pipeline that is built again and again is not one that is filling.
    rebuilt = case.probe.counters.get(f"buffers-built:{buffer.stage}{buffer.site}")
    return rebuilt is not None and case.keeps_rising([rebuilt])


def _is_too_small(case: GrowthCase, buffer: Buffer, capacity: int | None) -> bool:
    if buffer.element_bytes is None:
        return capacity is not None and capacity <= 16 and buffer.stage == "prefetch"
    element_bytes = _OVERHEAD_FACTOR * buffer.element_bytes + _OVERHEAD_BYTES
    if buffer.stage == "cache" and case.steps():
        consumed = case.steps() * (buffer.batch_size or 1)
        if consumed * element_bytes < 0.1 * case.growth.bytes and buffer.input_count != ENDLESS:
            return True
    return capacity is not None and capacity * element_bytes < case.growth.bytes


def _location(case: GrowthCase, buffer: Buffer) -> Location | None:
    """In a chain of calls over several lines, the line that names this stage."""
    for place in case.stack(buffer.site)[:1]:
        # Before 1.13 the site is where the iterator is made, which may be a later statement.
        whole_file = ast.walk(case.sources.file(place.file).tree)
        lines = _naming(buffer, case.sources.expressions(place)) or _naming(buffer, whole_file)
        nearest = min(lines, key=lambda line: abs(line - place.line), default=place.line)
        return case.sources.location(place._replace(line=nearest), "inferred")
    return None


def _naming(buffer: Buffer, nodes: Iterable[ast.AST]) -> list[int]:
    calls = (node.func for node in nodes if isinstance(node, ast.Call))
    return [
        each.end_lineno
        for each in calls
        if isinstance(each, ast.Attribute) and each.attr == buffer.stage and each.end_lineno
    ]


def _shrink(buffer: Buffer, element_bytes: int | None) -> str:
    if buffer.stage == "cache":
        return fix(
            "cache on disk instead, or remove the cache:",
            ['dataset = dataset.cache("train.cache")'],
        )
    if buffer.stage == "prefetch":
        return fix("a few batches ahead are enough:", ["dataset = dataset.prefetch(2)"])
    size = max(10, min(1000, 256 * words.MIB // max(1, element_bytes or 1)))
    return fix(
        "shuffle file names or indexes before decoding them, or use a smaller buffer:",
        [f"dataset = dataset.shuffle({size})"],
    )
