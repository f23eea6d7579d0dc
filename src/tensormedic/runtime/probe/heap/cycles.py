"""Finds garbage that only the cycle collector would free, without collecting or listing the heap.

Objects that the user's functions leave behind are noted, weakly. If one is still alive later, the
collector's own test is tried on its neighbourhood: objects whose references all come from each
other are unreachable. A dict or a list takes no weak reference, so it is tested at once, as if its
variables had gone.
"""

from _weakref import ref
from types import FrameType, FunctionType, GeneratorType

from ...shared.terms import FRAMEWORKS
from ..handles import calling
from . import anatomy, containers, parts, sizes
from .things import Acquaintances

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from ..handles import Handle
    from ..usercode import Place
    from .things import Edges, Thing

    Description = dict[str, object]

_MAX_PER_FUNCTION, _MAX_TESTED_PER_FUNCTION = 40, 2
_MAX_SUSPECTS = 400
# On the probe's thread, on the user's, and to see whether there is a cycle at all.
_MAX_NEIGHBOURS, _MAX_NEIGHBOURS_AT_ONCE, _MAX_QUICK_NEIGHBOURS = 4000, 500, 100
_MAX_EXAMINED = 12
_MAX_OPENED_ITEMS = 5000
_MAX_STEPS = 400


class Scope:
    """A function's own variables, whose references are about to go."""

    def __init__(self, variables: "Edges", cells: "tuple[str, ...]" = (), frame: int = 0) -> None:
        self.variables, self.cells, self.frame = variables, cells, frame


class Suspects:
    def __init__(self) -> None:
        self._weak: "list[tuple[Place, ref[Any]]]" = []
        self._tested: "list[tuple[Place, Description, Handle | None, int]]" = []
        self._offered: "dict[Place, int]" = {}

    def offer(
        self,
        known: Acquaintances,
        scope: Scope,
        function: "Place",
        returns: bool,
        rest: "Callable[[], object]" = int,
    ) -> None:
        """Notes a function's variables, as it returns or while it runs on."""
        count = self._offered[function] = self._offered.get(function, 0) + 1
        if count > _MAX_PER_FUNCTION:
            return
        for _, value in scope.variables:
            if len(self._weak) + len(self._tested) >= _MAX_SUSPECTS:
                return
            if not _is_suspect(value):
                continue
            reference = value.handle.then(ref).get()
            if reference is not None:
                self._weak.append((function, reference))
            elif count <= _MAX_TESTED_PER_FUNCTION:
                rest()
                self._test(known, value, scope, function, returns)

    def _test(
        self, known: Acquaintances, value: "Thing", scope: Scope, function: "Place", returns: bool
    ) -> None:
        if _Neighbourhood(known, [value], _MAX_QUICK_NEIGHBOURS, scope).has_cycle():
            starts = [value] + [other for _, other in scope.variables]
            garbage = _Neighbourhood(known, starts, _MAX_NEIGHBOURS_AT_ONCE, scope).garbage()
            if garbage:
                variable = None if returns else value.handle.then(id)
                self._tested.append((function, _describe(known, garbage), variable, value.id))

    def examine(self, aged: bool, rest: "Callable[[], object]" = int) -> "list[Description]":
        """Describes the suspects that are garbage now. Once they have aged, they are forgotten."""
        known = Acquaintances()
        found: "list[Description]" = []
        judged: "set[int]" = set()
        budget = _MAX_EXAMINED if aged else _MAX_EXAMINED // 3
        for function, reference in self._weak:  # the oldest has had longest to die
            suspect = known.meet(calling(reference)) if budget else None
            if suspect is None or suspect.id in judged or suspect.id == id(None):
                continue
            budget -= 1
            judged.add(suspect.id)
            garbage = _Neighbourhood(known, [suspect], _MAX_NEIGHBOURS, None, rest).garbage()
            if garbage:
                judged.update(each.id for each in garbage)
                described = _describe(known, garbage, rest)
                found.append(dict(described, function=function, held=False, aged=aged))
        if aged:
            for function, described, variable, identity in self._tested[:_MAX_EXAMINED]:
                if variable is None or variable.get() != identity:
                    found.append(dict(described, function=function, held=True, aged=True))
            del self._weak[:], self._tested[:]
            self._offered.clear()
        return found


def _is_suspect(value: "Thing") -> bool:
    found = value.anatomy
    if found.builtin is FunctionType:
        return _has_closure(value)
    if found.by_user:  # a weak reference would keep an array from being resized
        return not found.is_class and found.kind > anatomy.TENSOR
    cls = found.cls() or object
    return found.builtin in (GeneratorType, dict, list) or issubclass(cls, Exception)


def _has_closure(function: "Thing") -> bool:
    return bool(function.handle.then(vars(FunctionType)["__closure__"].__get__).then(bool).get())


def _opens(thing: "Thing") -> bool:
    found = thing.anatomy
    if found.kind <= anatomy.TENSOR or found.is_class or found.owner in FRAMEWORKS:
        return False
    if thing.handle.depth > _MAX_STEPS or containers.is_globals(thing):
        return False
    if found.dict_of is not None:  # from 3.11, asking for it changes what the object refers to
        found.dict_of(thing.handle).then(id).get()
    # Listing what a container refers to copies all of it, with every thread stopped.
    is_container = found.kind == anatomy.CONTAINER
    length = thing.handle.then(found.base.__len__).get() if is_container else 0
    return length is not None and length <= _MAX_OPENED_ITEMS


class _Neighbourhood:
    """Some objects and what they refer to. The first is the one in question."""

    def __init__(
        self,
        known: Acquaintances,
        starts: "list[Thing]",
        limit: int,
        scope: "Scope | None",
        rest: "Callable[[], object]" = int,
    ) -> None:
        self._scope = scope or Scope([])
        self._members: "list[Thing]" = []
        self._indexes: "dict[int, int]" = {}
        self._links: "list[list[int]]" = []
        self._limit = limit
        self._admit(starts)
        for member in self._members:
            rest()
            if member.id == self._scope.frame:  # a frame that still runs may not list its variables
                found = [value for _, value in self._scope.variables]
            else:
                found = parts.referents(known, member, limit) if _opens(member) else []
            self._links.append(self._admit(found))

    def _admit(self, things: "list[Thing]") -> "list[int]":
        for thing in things:
            if thing.id not in self._indexes and len(self._members) < self._limit:
                self._indexes[thing.id] = len(self._members)
                self._members.append(thing)
        return [self._indexes[thing.id] for thing in things if thing.id in self._indexes]

    def _reached_from(self, starts: "list[int]") -> "set[int]":
        pending, reached = list(starts), set(starts)
        while pending:
            for target in self._links[pending.pop()]:
                if target not in reached:
                    reached.add(target)
                    pending.append(target)
        return reached

    def has_cycle(self) -> bool:
        return 0 in self._reached_from(self._links[0])

    def garbage(self) -> "list[Thing]":
        """Returns the unreachable objects on and under the first one's cycle, if it is such."""
        outside = self._references_from_outside()
        reachable = self._reached_from([index for index, count in enumerate(outside) if count > 0])
        if 0 in reachable or not self.has_cycle():
            return []
        return [self._members[index] for index in sorted(self._reached_from([0]) - reachable)]

    def _references_from_outside(self) -> "list[int]":
        outside = [member.references for member in self._members]
        cells = {}  # by the index of their contents
        for index, (member, targets) in enumerate(zip(self._members, self._links)):
            if member.id == self._scope.frame and member.anatomy.builtin is FrameType:
                outside[index] = 0
                continue
            for target in targets:
                outside[target] -= 1
                if member.anatomy.name == "cell":
                    cells[target] = index
        for name, value in self._scope.variables:
            index = self._indexes.get(value.id, -1)
            if index >= 0:
                outside[cells.get(index, index) if name in self._scope.cells else index] -= 1
        return outside


def _describe(
    known: Acquaintances, garbage: "list[Thing]", rest: "Callable[[], object]" = int
) -> "Description":
    identities = {member.id for member in garbage}
    total = 0
    links: "set[tuple[str, str, bool]]" = set()
    for member in garbage:
        rest()
        found = member.anatomy
        if found.kind == anatomy.ARRAY:
            total += member.handle.then(found.base.nbytes.__get__).get() or 0
        elif found.kind != anatomy.IGNORED:
            total += sizes.own_bytes(member)
        for label, value in parts.attributes(known, member) if found.by_user else ():
            if value.id in identities and value.anatomy.kind > anatomy.TENSOR:
                links.add((found.name, label[1:], value.anatomy.kind != anatomy.CONTAINER))
    return {
        "type": garbage[0].anatomy.name,
        "objects": len(garbage),
        "bytes": total,
        "links": sorted(links)[:12],
    }
