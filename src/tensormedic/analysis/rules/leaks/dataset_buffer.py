"""A `tf.data` `cache`, `shuffle` or `prefetch` takes in more than fits.

The line is where the stage is built. A stage whose size is known and fits is `normal`. So is one
whose elements cannot be sized; the finding then says how large they may be. One with a bound
that does not fit is no leak, and the verdict is `out-of-memory`.

`group_by_window` keeps a group for each key until it is full. It is named only when nothing else
explains growth in the pipeline.

    dataset = dataset.repeat().map(augment).cache()

Fix: cache before `repeat`, or on disk; shuffle file names before decoding them.

Facts: `stage`, `bytes_per_item`, `bound_items`, `bound_bytes`.
"""

import ast
from dataclasses import dataclass, replace

from tensormedic.analysis import rising, timeline, words
from tensormedic.analysis.evidence import Wording
from tensormedic.analysis.finding import Location
from tensormedic.analysis.fixes import stages, trimming
from tensormedic.analysis.leaks import line_evidence
from tensormedic.analysis.leaks.case import GrowthCase, LeakEvidence
from tensormedic.analysis.patch import Patches
from tensormedic.analysis.patches import pipelines
from tensormedic.analysis.source import flow
from tensormedic.analysis.source.files import Sources, last_name
from tensormedic.analysis.source.values import Values
from tensormedic.recording.model import Buffer
from tensormedic.runtime.shared.terms import ENDLESS

# Allocator padding, and each tensor's own bookkeeping.
_OVERHEAD_FACTOR, _OVERHEAD_BYTES = 1.3, 300
_ONE_TO_MANY = frozenset(["Unbatch", "FlatMap", "Interleave", "ParallelInterleave", "Window"])
_GROUPING = ("group_by_window", "group_by_reducer")
_GENERATOR = ["FlatMap", "Tensor"]
# The elements are malloc's bytes in use: seen as they come, or in a pool that was taken ahead.
_IN_USE_SHARE, _AHEAD_SHARE = 0.3, 0.7
# A pipeline that only keeps pace with the steps makes this many calls for each, with prefetching.
_CALLS_A_STEP = 1.1
# A cache that has seen too few elements to hold this part of the growth is not its cause.
_CACHED_SHARE = 0.1


@dataclass(frozen=True)
class FillingBuffer(LeakEvidence):
    buffer: Buffer
    capacity: int | None
    element_bytes: int | None
    least_element_bytes: int | None  # known, or worked out from the calls to Python
    room_bytes: float | None  # for all of its elements
    sources: Sources

    def word(self) -> Wording:
        buffer, size = self.buffer, self.element_bytes
        call = f".{buffer.stage}({buffer.size or ''})"
        told = Wording("", {"stage": buffer.stage}, fix=self._shrink())
        if size is not None:
            told = told.plus(f"each element takes about {words.size(size)}", bytes_per_item=size)
        where = "it is the data pipeline, not the train step"
        told = told.plus(f"{where}; no Python variable holds this memory")
        if buffer.stage == "cache" and buffer.input_count == ENDLESS:
            title = ".cache() comes after an endless .repeat(), so it stores every element for ever"
            return replace(told, title=title, fix=stages.cache_first(self.sources, self.location))
        if self.capacity is not None:
            return self._with_bound(told.plus(bound_items=self.capacity), call, self.capacity)
        title = f"{call} is still taking in elements, and how many there are is not known"
        endless = "\nAn endless source would fill the disk as well, and needs no cache."
        told = replace(told, title=title, fix=self._shrink() + endless * (buffer.stage == "cache"))
        finite = "it would level off if the dataset is finite"
        return told.plus(f"{finite}, so it is harmless only if all of it fits in memory")

    def patches(self) -> Patches:
        return pipelines.for_buffer(
            Values(self.sources), self.location, self.buffer, self._fitting()
        )

    def _with_bound(self, told: Wording, call: str, capacity: int) -> Wording:
        full, least = words.counted(capacity, "element"), self.least_element_bytes
        if self.element_bytes is not None:
            told = told.plus(bound_bytes=capacity * self.element_bytes)
            full += f", about {words.size(capacity * self.element_bytes)}"
        elif least and not self.is_harmless:
            full += f", at least {words.size(capacity * least)}"
            each_call = "for each call that the pipeline made to Python"
            told = told.plus(f"memory grew by {words.size(least)} {each_call}")
        elif self.is_harmless and self.room_bytes is not None:
            fits = f"they all fit only if each is under {words.size(self.room_bytes / capacity)}"
            told = told.plus(f"the size of an element is not known: {fits}")
        if self.is_harmless:
            return replace(told, title=f"{call} is filling, and stops at {full}", fix=None)
        return replace(told, title=f"{call} stops only at {full}, which does not fit")

    def _shrink(self) -> str:
        return stages.shrunk(self.buffer.stage, self._fitting(), self.sources, self.location)

    def _fitting(self) -> int:
        room, least = self.room_bytes, self.least_element_bytes
        most = trimming.lower_bound(self.capacity, room / least if room and least else None)
        return stages.fitting(self.buffer.stage, least, most)


@dataclass(frozen=True)
class OpenGroups(LeakEvidence):
    stage: str

    def word(self) -> Wording:
        return Wording(
            f".{self.stage} is the likeliest holder: it keeps each key's unfinished group",
            {"stage": self.stage},
            ["no variable, registry or line of yours outside the pipeline explains the growth"],
            "if keys do not come back, batch each key's elements where they are made, inside "
            "flat_map or interleave, and drop this stage",
        )


def check(case: GrowthCase) -> FillingBuffer | None:
    built = [each for each in case.probe.buffers if each.by_user and each.time < case.growth.end]
    latest = {(each.site, each.stage): each for each in built}
    suspects = [each for each in latest.values() if _malloc_accounts_for_growth(case, each)]
    found = filter(None, (_measure(case, each) for each in suspects))
    # Several stages can hold the same elements; the one that cannot stop is the one to change.
    return min(found, key=lambda each: (each.is_harmless, each.capacity is not None), default=None)


def check_grouping(case: GrowthCase) -> OpenGroups | None:
    """Finds a stage that groups by key, when memory is gained in the pipeline or on no line."""
    gain = line_evidence.culprit(case)
    is_elsewhere = gain is not None and line_evidence.side(case, gain) != "data pipeline"
    stages = [
        (file.place(node), name)
        for file, node in case.sources.nodes()
        if isinstance(node, ast.Call) and (name := last_name(node.func)) in _GROUPING
    ]
    if is_elsewhere or len(stages) != 1:
        return None
    place, name = stages[0]
    where = case.sources.location(flow.line_naming(name, place, case.sources), "inferred")
    return OpenGroups(name, location=where, is_doubtful=True)


def _malloc_accounts_for_growth(case: GrowthCase, buffer: Buffer) -> bool:
    in_use, held, growth = case.probe.malloc_in_use, case.probe.held, case.growth
    if not in_use or case.version() < (1, 12):  # earlier builds bring their own jemalloc
        return True
    is_unread = len(in_use.between(growth.start, growth.end)) < rising.FEWEST_POINTS
    if is_unread and (case.has_run_out or case.probe.has_too_many_holes):
        return True  # malloc's totals could not be read in time to say otherwise
    # Under oneDNN, large tensors come from a pool that doubles long before it is written to.
    ahead = in_use.rise(buffer.time, growth.end) - held.rise(buffer.time, growth.start)
    is_seen = case.rate_of(in_use) >= _IN_USE_SHARE * growth.rate
    return is_seen or ahead >= _AHEAD_SHARE * growth.bytes


def _measure(case: GrowthCase, buffer: Buffer) -> FillingBuffer | None:
    counts = [each for each in (buffer.size, buffer.input_count) if each not in (None, ENDLESS)]
    capacity, growth = min(filter(None, counts), default=0 if counts else None), case.growth
    steps = timeline.steps_between(case.probe, buffer.time, growth.start)
    if _is_full(case, buffer, capacity, steps) or _is_too_small(case, buffer, capacity):
        return None
    size = buffer.element_bytes
    if size is None and buffer.stage == "cache" and case.steps():
        size = round(growth.bytes / (case.steps() * (buffer.batch_size or 1)))
    least = size or (_least_element_bytes(case, buffer) if capacity else None)
    taken = growth.last_bytes - case.probe.held.at(buffer.time, growth.first_bytes)
    fits = capacity is not None and case.fits(capacity * least - taken if least else growth.bytes)
    room = None if case.room is None else case.room + max(0.0, taken)
    where = _location(case, buffer)
    found = FillingBuffer(buffer, capacity, size, least, room, case.sources, location=where)
    return replace(found, is_harmless=fits, is_bounded=capacity is not None)


def _least_element_bytes(case: GrowthCase, buffer: Buffer) -> int | None:
    """Returns the growth for each call to Python, since an element takes one call or more."""
    counter = case.probe.counters.get("python-ops")
    calls = case.rise(counter) if counter else 0
    is_generated = buffer.upstream[-2:] == _GENERATOR
    stages = buffer.upstream[:-2] if is_generated else buffer.upstream
    # Calls that only keep pace with the steps are not filling anything.
    if calls < 20 + _CALLS_A_STEP * case.steps() or _ONE_TO_MANY.intersection(stages):
        return None
    return round(case.growth.bytes / calls)


def _is_full(case: GrowthCase, buffer: Buffer, capacity: int | None, steps_before: float) -> bool:
    if buffer.stage == "shuffle":  # it yields nothing until it is full
        is_stepping = case.steps() > 0 and case.keeps_rising(timeline.step_counters(case.probe))
        return steps_before > 0 or is_stepping
    if buffer.stage != "cache" or buffer.input_count == ENDLESS:
        return False
    if capacity is not None:
        return steps_before * (buffer.batch_size or 1) >= capacity
    epochs = case.probe.counters.get("epochs")
    has_ended_one = epochs and epochs.rise(buffer.time, case.growth.start)
    if has_ended_one and not case.sources.refers_to("steps_per_epoch"):
        return True  # an epoch was one whole pass
    # A pipeline that is built again and again is not one that is filling.
    rebuilt = case.probe.counters.get(f"buffers-built:{buffer.stage}{buffer.site}")
    return rebuilt is not None and case.keeps_rising([rebuilt])


def _is_too_small(case: GrowthCase, buffer: Buffer, capacity: int | None) -> bool:
    if buffer.element_bytes is None:
        return capacity is not None and capacity <= 16 and buffer.stage == "prefetch"
    element_bytes = _OVERHEAD_FACTOR * buffer.element_bytes + _OVERHEAD_BYTES
    if buffer.stage == "cache" and case.steps() and buffer.input_count != ENDLESS:
        consumed = case.steps() * (buffer.batch_size or 1)
        if consumed * element_bytes < _CACHED_SHARE * case.growth.bytes:
            return True
    return capacity is not None and capacity * element_bytes < case.growth.bytes


def _location(case: GrowthCase, buffer: Buffer) -> Location | None:
    for place in case.stack(buffer.site)[:1]:
        return case.sources.location(
            flow.line_naming(buffer.stage, place, case.sources), "inferred"
        )
    return None
