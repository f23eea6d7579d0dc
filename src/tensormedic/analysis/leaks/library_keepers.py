"""Finds what keeps memory within a library, for growth that the user's variables do not explain.

There are three signs: a call that is known to leak, objects that own native memory and pile up,
and a registry that gains items. Those that point to one line make one keeper.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tensormedic.analysis.finding import Certainty, Location
from tensormedic.analysis.leaks import library_calls, line_evidence
from tensormedic.analysis.leaks.case import GrowingHolder, GrowthCase
from tensormedic.analysis.leaks.library_calls import RepeatedCall
from tensormedic.analysis.source import additions
from tensormedic.recording.model import Holder, Place
from tensormedic.runtime.shared.terms import FIGURES, FRAMEWORKS

Kind = Literal["framework", "library", "garbage"]

# From the outermost in: a session keeps a graph, and is then the one to blame.
_OWNER_KINDS = ("session", "figure", "writer", "interpreter", "iterator", "graph")
_COUNTED_UNTIL_CLOSED = ("session", "writer")
_FEWEST_OWNERS = 3
_FEWEST_ITEMS = 6  # a stack of nested scopes is shorter, and can seem to grow by chance
_KEPT_SHARE = 0.8  # of the most that were alive; with fewer left, they were only uncollected
_MOST = 0.5
# With no line to go by, a call whose cost grows with its data must explain this much as listed.
_SOME = 0.03
# Items of these types keep nothing else alive.
_PLAIN_ITEMS = ("", "int", "float", "bool", "str", "ReferenceType", "KeyedRef", "weakref")


@dataclass(frozen=True)
class Owners:
    """Objects of one kind that one line made, and that are neither closed nor freed."""

    kind: str
    stack: tuple[Place, ...]
    alive: int
    gained: int
    closer: str = ""  # the method that ends one
    library: str = "tensorflow"  # empty for a class of the user's


@dataclass(frozen=True)
class Keeper:
    place: Place | None
    is_confirmed: bool = False  # a second measurement agrees with the growth
    certainty: Certainty = "measured"
    call: RepeatedCall | None = None
    owners: Owners | None = None
    registry: GrowingHolder | None = None

    @property
    def kind(self) -> Kind:
        if self.call is not None:
            return "framework"
        if self.owners and self.owners.kind == "figure" and not self.owners.closer:
            return "garbage"  # a figure is a cycle of references
        sign = self.owners or (self.registry and self.registry.holder)
        return "framework" if sign and sign.library in FRAMEWORKS else "library"

    def location(self, case: GrowthCase) -> Location | None:
        return self.place and case.sources.start_location(self.place, self.certainty)


def find(case: GrowthCase) -> Keeper | None:
    """Returns the likeliest keeper, with every sign that points to its line."""
    signs = _signs(case)
    fitting = [each for each in signs if each.is_confirmed] + [e for e in signs if _fits(case, e)]
    if not fitting:
        return None
    best = fitting[0]
    beside = [each for each in signs if _is_same_line(case, each.place, best.place)]
    owners = next((e.owners for e in beside if e.owners and _fits(case, e)), None)
    return replace(
        best,
        call=best.call or next((e.call for e in beside if e.call and e in fitting), None),
        owners=best.owners or owners,
        registry=best.registry or next((e.registry for e in beside if e.registry), None),
    )


def leads(case: GrowthCase) -> list[Keeper]:
    """Returns the signs, for growth that none of them is known to explain."""
    signs = _signs(case)
    return [e for e in signs if e.call is None or e.call.row.cost(case.version()) != 0]


def _signs(case: GrowthCase) -> list[Keeper]:
    owners = [Keeper(each.stack[0], owners=each) for each in _owners(case)]
    closable = [each for each in owners if each.owners and each.owners.closer]
    registries = list(_registries(case))
    calls = [_of_call(case, each, registries) for each in library_calls.repeated(case)]
    # A class's objects are often parts of what a registry or an owner keeps.
    others = [Keeper(each.stack[0], owners=each) for each in _populations(case)]
    unclosable = [each for each in owners if each not in closable]
    return [*closable, *calls, *registries, *others, *unclosable]


def _of_call(case: GrowthCase, call: RepeatedCall, registries: list[Keeper]) -> Keeper:
    place = call.stack[0]
    is_registered = any(_is_same_line(case, each.place, place) for each in registries)
    is_listed = call.row.leaks_on(case.version())
    is_confirmed = call.matches(case) or library_calls.is_tracing(case, call)
    # That no run takes the tensor is seen in the graph, and what is stored then has no way out.
    is_confirmed |= call.row.call == "sparse_batch" and is_listed
    is_confirmed |= is_listed and is_registered and call.could_explain(case)
    return Keeper(place, is_confirmed, call=call)


def _fits(case: GrowthCase, sign: Keeper) -> bool:
    """Returns whether the lines that gain memory agree with a sign, or at least name no other."""
    gain = line_evidence.culprit(case)
    if sign.call is not None:
        if gain is None:
            return (
                sign.call.expected_bytes >= _SOME * case.growth.bytes
                and sign.call.could_explain(case)
            )
        # A partial run is set up on one line, and takes its memory on the lines that run it.
        is_named = gain.place is not None and sign.call.is_named_at(case, gain.place)
        is_there = is_named or any(_is_same_line(case, gain.place, e) for e in sign.call.stack)
        return is_there and (sign.call.could_explain(case) or bool(sign.call.row.grows_with))
    library = sign.owners.library if sign.owners else sign.registry and sign.registry.holder.library
    if not library:  # the user's own objects pile up, but what keeps them is not known
        return False
    if gain is None or _is_same_line(case, gain.place, sign.place):
        return sign.place is not None or gain is None
    # An object is often made on one line, and takes its memory on a later one. What the standard
    # library keeps are the user's objects, which any line may fill.
    is_in_step = library == "python" and sign.owners is not None
    return is_in_step or library in gain.calls or (library in FRAMEWORKS and gain.calls_framework)


def _is_same_line(case: GrowthCase, one: Place | None, other: Place | None) -> bool:
    start = case.sources.statement_start
    return one is not None and other is not None and start(one)[:2] == start(other)[:2]


def _owners(case: GrowthCase) -> Iterator[Owners]:
    for kind in _OWNER_KINDS:
        counters = case.rising_by_site("open", kind)
        for site in sorted(counters, key=lambda each: -case.rise(counters[each])):
            counter, end = counters[site], case.growth.end
            is_kept = counter.at(end) >= _KEPT_SHARE * max(counter.until(end).values)
            if is_kept and case.rise(counter) >= _FEWEST_OWNERS:
                alive, gained = round(counter.at(end)), round(case.rise(counter))
                closer = "close" if _are_open(case, kind) else ""
                library = "matplotlib" if kind == "figure" else "tensorflow"
                yield Owners(kind, case.stack(site), alive, gained, closer, library)


def _are_open(case: GrowthCase, kind: str) -> bool:
    """A figure is counted until it is freed, and is open only while pyplot lists it."""
    is_listed = any(each.holder.path == FIGURES and each.items_per_s for each in case.registries)
    return kind in _COUNTED_UNTIL_CLOSED or (kind == "figure" and is_listed)


def _populations(case: GrowthCase) -> Iterator[Owners]:
    """Yields the classes that no hook knows whose objects pile up, the coarsest first."""
    found = []
    for name, counter in case.probe.family("objects").items():
        counts = [count for _, count in counter.between(case.growth.start, case.growth.end)]
        seen = additions.seen_adding(Holder("objects:" + name), case.probe, case.sources)
        gained = round(counts[-1] - counts[0]) if counts else 0
        if seen and counts == sorted(counts) and gained >= _FEWEST_OWNERS:
            library, kind, closer = name.split(":")
            alive = round(counts[-1] - counter.values[0])  # the class has other references too
            found.append(Owners(kind, (seen[0],), alive, gained, closer, library))
    yield from sorted(found, key=lambda each: (not each.library, each.gained))


def _registries(case: GrowthCase) -> Iterator[Keeper]:
    for each in case.registries:
        is_sized = each.rate >= _MOST * case.growth.rate
        is_filling = each.items_per_s > 0 and not each.has_stopped and each.holder.bound is None
        is_filling &= (each.last_length or 0) >= _FEWEST_ITEMS
        may_pin = not each.holder.is_weak and each.holder.item not in _PLAIN_ITEMS
        if is_filling and (is_sized or may_pin):
            seen = additions.seen_adding(each.holder, case.probe, case.sources)
            gain = line_evidence.culprit(case)
            place = seen[0] if seen else gain.place if gain else None
            yield Keeper(place, is_sized, "measured" if seen else "inferred", registry=each)
