"""Dropped objects refer to each other, so only the cycle collector frees them.

It is off, or it counts objects and not bytes, and seldom makes a full pass over a heap as large
as TensorFlow's.

    child.parent = node
    node.children.append(child)

Fix: call `gc.collect()` every so many steps, or make the back reference a `weakref.proxy`.

Facts: `cycle_bytes`, `collector_on`.
"""

import ast
from itertools import pairwise

from tensormedic.analysis import hearings, words
from tensormedic.analysis.finding import Finding, Location, fix
from tensormedic.analysis.leaks import line_evidence
from tensormedic.analysis.leaks.case import Claim, GrowthCase
from tensormedic.analysis.source.files import last_name
from tensormedic.analysis.timeline import Stretch
from tensormedic.analysis.trend import SURE_GROWTH, Growth, find_growth
from tensormedic.recording.model import Garbage, Place, ProbeData, Series

ID = "uncollected-cycles"

_SMALLEST_BYTES = 8 * 1024
_PLAUSIBLE_SHARE = 0.2


def hidden_growth(probe: ProbeData, stretch: Stretch) -> Growth | None:
    """Garbage that piles up between full collections, in memory that the last one freed.

    The process's size shows it only once that memory is used up. If full collections come often,
    it is a sawtooth instead.
    """
    counter = probe.counters.get("full-collections")
    collections = (
        [time for time, _ in counter.between(stretch.start, stretch.end)] if counter else []
    )
    if not probe.garbage or len(collections) > 1:
        return None
    edges = [stretch.start, *collections, stretch.end]
    for start, end in sorted(pairwise(edges), key=lambda pair: pair[0] - pair[1]):
        # The collection is noticed by the sample after it, which is left out with its neighbour.
        in_use = probe.malloc_in_use.between(start, end)[:-2]
        offset = probe.held.at(end) - probe.malloc_in_use.at(end - 1)
        growth = find_growth([(time, value + offset) for time, value in in_use])
        if growth is not None:
            return growth
    return None


@hearings.COUNTED.rule(order=60)
def check(case: GrowthCase) -> list[Claim]:
    reach = case.growth.start - 2 * case.growth.seconds
    found = [
        each for each in case.probe.garbage if each.time >= reach and _could_explain(case, each)
    ]
    if not found:
        return []
    garbage = max(found, key=lambda each: (not each.held_by_probe, each.bytes))
    link = _back_reference(case, garbage)
    gain = line_evidence.culprit(case)
    allocation = line_evidence.location(case, gain) if gain else None
    finding = Finding(
        ID,
        "problem",
        f"dropped {garbage.type} objects sit in reference cycles, and are not being collected",
        link[1] if link else allocation or case.sources.location(garbage.function, "inferred"),
        facts={"cycle_bytes": garbage.bytes, "collector_on": case.probe.collector_on},
        evidence=[
            f"a group of {words.counted(garbage.objects, 'object')} holding "
            f"{words.size(garbage.bytes)} was "
            "found alive with nothing outside it referring to it"
        ],
    )
    if link:
        finding.evidence.append(f"{link[0]} closes the cycle")
    if allocation and link:
        finding.evidence.append(f"the memory is allocated at {allocation}")
    collect = ["gc.collect()"]
    weak = (
        f"Or make {link[0]} a weakref.proxy, so that there is no cycle."
        if link
        else "Or break the cycle when you are done with it."
    )
    if case.probe.collector_on:
        finding.evidence.append(
            "the collector is on, but it counts objects and not bytes, and it seldom makes a full "
            "pass over a heap as large as TensorFlow's"
        )
        finding.fix = fix(
            "collect in the loop, every so many steps (with `import gc`):", collect, weak
        )
    else:
        finding.evidence.append("the garbage collector is switched off")
        finding.fix = fix(
            "remove gc.disable(), and collect in the loop, every so many steps:", collect, weak
        )
    return [Claim(finding, lines={gain.place} if gain and gain.place else set())]


def _could_explain(case: GrowthCase, garbage: Garbage) -> bool:
    """Whether such garbage is made often enough to matter."""
    if garbage.bytes < _SMALLEST_BYTES and case.probe.collector_on:
        return False
    if not garbage.aged and not _collection_gave_back(case.probe):
        return False  # most cycles die young, and are harmless
    samples = [
        each for each in case.probe.line_samples if each.seconds and each.time <= garbage.time
    ]
    made = samples[-1].returns.get(garbage.function, 0) if samples else 0
    per_s = made / samples[-1].seconds if made else case.steps() / case.growth.seconds
    return garbage.bytes * per_s >= _PLAUSIBLE_SHARE * case.growth.rate


def _collection_gave_back(probe: ProbeData) -> bool:
    """Whether the floor of the bytes in use fell at a full collection."""
    for time in probe.counters.get("full-collections", Series()).times:
        before = [value for _, value in probe.malloc_in_use.between(time - 2.5, time - 0.5)]
        after = [value for _, value in probe.malloc_in_use.between(time - 0.5, time + 1)]
        if before and after and min(before) - min(after) >= SURE_GROWTH:
            return True
    return False


def _back_reference(case: GrowthCase, garbage: Garbage) -> tuple[str, Location] | None:
    """The attribute that points straight back, rather than the list that points forward."""
    for cls, attribute, _ in sorted(garbage.links, key=lambda link: not link[2]):
        places: list[tuple[bool, Place]] = [
            (file.class_of(node) == cls, file.place(node))
            for file in case.sources.mentioning(attribute)
            for node in ast.walk(file.tree)
            if isinstance(node, ast.Assign)
            and not isinstance(node.value, ast.Constant)
            and any(
                isinstance(part, ast.Attribute) and last_name(part) == attribute
                for target in node.targets
                for part in getattr(target, "elts", [target])
            )
        ]
        best = [place for in_class, place in places if in_class] or [place for _, place in places]
        if len(best) == 1:
            return f"{cls}.{attribute}", case.sources.location(best[0], "inferred")
    return None
