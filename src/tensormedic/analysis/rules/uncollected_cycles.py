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

from tensormedic.analysis import hearings, line_evidence, words
from tensormedic.analysis.case import Case, Claim
from tensormedic.analysis.finding import Finding, Location, fix
from tensormedic.analysis.source import last_name
from tensormedic.analysis.timeline import Stretch
from tensormedic.analysis.trend import SURE_GROWTH, Growth, find_growth
from tensormedic.recording.model import Garbage, Inside, Place, Series

ID = "uncollected-cycles"

_SMALLEST_BYTES = 8 * 1024
_PLAUSIBLE_SHARE = 0.2


def hidden_growth(inside: Inside, stretch: Stretch) -> Growth | None:
    """Garbage that piles up between full collections, in memory that the last one freed.

    The process's size shows it only once that memory is used up. If full collections come often,
    it is a sawtooth instead.
    """
    counter = inside.counters.get("full-collections")
    collections = (
        [time for time, _ in counter.between(stretch.start, stretch.end)] if counter else []
    )
    if not inside.garbage or len(collections) > 1:
        return None
    edges = [stretch.start, *collections, stretch.end]
    for start, end in sorted(pairwise(edges), key=lambda pair: pair[0] - pair[1]):
        # The collection is noticed by the sample after it, which is left out with its neighbour.
        in_use = inside.malloc_in_use.between(start, end)[:-2]
        offset = inside.held.at(end) - inside.malloc_in_use.at(end - 1)
        growth = find_growth([(time, value + offset) for time, value in in_use])
        if growth is not None:
            return growth
    return None


@hearings.COUNTED.rule(order=60)
def check(case: Case) -> list[Claim]:
    reach = case.growth.start - 2 * case.growth.seconds
    found = [
        each for each in case.inside.garbage if each.time >= reach and _could_explain(case, each)
    ]
    if not found:
        return []
    garbage = max(found, key=lambda each: (not each.held_by_probe, each.bytes))
    link = _back_reference(case, garbage)
    charge = line_evidence.culprit(case)
    allocation = line_evidence.location(case, charge) if charge else None
    finding = Finding(
        ID,
        "problem",
        f"dropped {garbage.type} objects sit in reference cycles, and are not being collected",
        link[1] if link else allocation or case.sources.location(garbage.function, "inferred"),
        facts={"cycle_bytes": garbage.bytes, "collector_on": case.inside.collector_on},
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
    if case.inside.collector_on:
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
    return [Claim(finding, lines={charge.place} if charge and charge.place else set())]


def _could_explain(case: Case, garbage: Garbage) -> bool:
    """Whether such garbage is made often enough to matter."""
    if garbage.bytes < _SMALLEST_BYTES and case.inside.collector_on:
        return False
    if not garbage.aged and not _collection_gave_back(case.inside):
        return False  # most cycles die young, and are harmless
    windows = [each for each in case.inside.windows if each.seconds and each.time <= garbage.time]
    made = windows[-1].returns.get(garbage.function, 0) if windows else 0
    per_s = made / windows[-1].seconds if made else case.steps() / case.growth.seconds
    return garbage.bytes * per_s >= _PLAUSIBLE_SHARE * case.growth.rate


def _collection_gave_back(inside: Inside) -> bool:
    """Whether the floor of the bytes in use fell at a full collection."""
    for time in inside.counters.get("full-collections", Series()).times:
        before = [value for _, value in inside.malloc_in_use.between(time - 2.5, time - 0.5)]
        after = [value for _, value in inside.malloc_in_use.between(time - 0.5, time + 1)]
        if before and after and min(before) - min(after) >= SURE_GROWTH:
            return True
    return False


def _back_reference(case: Case, garbage: Garbage) -> tuple[str, Location] | None:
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
