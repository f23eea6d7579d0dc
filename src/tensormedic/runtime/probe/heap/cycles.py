"""Finds garbage that only the cycle collector would free, without collecting or listing the heap.

Objects that the user's functions leave behind are noted. If one is still alive later, the
collector's own test is tried on its neighbourhood: objects whose references all come from each
other are unreachable.
"""

import gc
import sys
from _weakref import ref
from types import FunctionType, GeneratorType

from ...shared.terms import FRAMEWORKS
from . import anatomy, sizes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable

    from ..usercode import Place

_MAX_PER_FUNCTION = 40
_MAX_SUSPECTS = 400
_MAX_NEIGHBOURS = 6000
_MAX_QUICK_NEIGHBOURS = 150
_MAX_EXAMINED = 12
_MAX_OPENED_ITEMS = 100000


class Suspects:
    def __init__(self) -> None:
        self._suspects: "list[tuple[Place, Callable[[], Any], bool]]" = []
        self._offered: "dict[Place, int]" = {}

    def offer(self, values: "list[Any]", function: "Place", frame: "FrameType | None") -> None:
        """Notes a function's variables as it returns."""
        count = self._offered[function] = self._offered.get(function, 0) + 1
        if count > _MAX_PER_FUNCTION:
            return
        for value in values:
            cls = type(value)
            if len(self._suspects) >= _MAX_SUSPECTS:
                return
            nested = cls is GeneratorType or (cls is FunctionType and value.__closure__)
            instance = not issubclass(cls, type) and not sizes.type_owner(cls)
            if nested or (instance and sizes.class_attribute(cls, "__weakref__")):
                self._suspects.append((function, ref(value), False))
                continue
            # These take no weak reference. One that is on a cycle outlives its last name anyway,
            # so holding it for a moment changes nothing.
            plain = instance or cls is dict or cls is list or issubclass(cls, Exception)
            if plain and count <= 2 and _is_on_cycle(value, frame):
                self._suspects.append((function, [value].pop, True))

    def examine(self, aged: bool) -> "list[dict[str, object]]":
        """Describes the suspects that are garbage now. Once they have aged, they are forgotten."""
        found: "list[dict[str, object]]" = []
        judged: "set[int]" = set()
        budget = _MAX_EXAMINED if aged else _MAX_EXAMINED // 3
        for function, fetch, held in self._suspects:  # the oldest has had longest to die
            members = [fetch() if budget and (aged or not held) else None]
            if members[0] is None or id(members[0]) in judged:
                continue
            budget -= 1
            judged.add(id(members[0]))
            garbage = _garbage(members)
            if garbage:
                judged.update(map(id, garbage))
                found.append(dict(_describe(garbage), function=function, held=held, aged=aged))
        if aged:
            self._suspects.clear()
            self._offered.clear()
        return found


def _opens(thing: object, verdicts: "dict[int, bool]") -> bool:
    cls = type(thing)
    opens = verdicts.get(id(cls))
    if opens is None:
        kind = anatomy.Anatomy(cls).kind
        opens = verdicts[id(cls)] = (
            kind > anatomy.TENSOR
            and not issubclass(cls, type)
            and sizes.type_owner(cls) not in FRAMEWORKS
        )
    if not opens or anatomy.is_globals(thing):
        return False
    # Listing what a container refers to copies all of it, with every thread stopped.
    base: "Any" = sizes.container_base(cls)
    return base is None or base.__len__(thing) <= _MAX_OPENED_ITEMS


def _explore(members: "list[Any]", limit: int) -> "list[list[int]]":
    """Extends `members` with what they refer to, and returns each one's references by index."""
    indexes = {id(members[0]): 0}
    verdicts: "dict[int, bool]" = {}
    links: "list[list[int]]" = []
    for member in members:
        targets = []
        for part in gc.get_referents(member)[:limit] if _opens(member, verdicts) else ():
            if id(part) not in indexes and len(members) < limit:
                indexes[id(part)] = len(members)
                members.append(part)
            if id(part) in indexes:
                targets.append(indexes[id(part)])
        links.append(targets)
    return links


def _is_on_cycle(value: object, frame: "FrameType | None") -> bool:
    if (type(value) is list or type(value) is dict) and len(value) > _MAX_QUICK_NEIGHBOURS:
        return False
    members = [value]
    links = _explore(members, _MAX_QUICK_NEIGHBOURS)
    # A frame that is still running does not list its variables, but `value` is one of them.
    return any(0 in targets for targets in links) or any(each is frame for each in members)


def _garbage(members: "list[Any]") -> "list[Any]":
    """Returns the unreachable objects around `members[0]`, or none if that one is reachable."""
    links = _explore(members, _MAX_NEIGHBOURS)
    # Two references are the list's and the argument's.
    outside = [sys.getrefcount(members[index]) - 2 for index in range(len(members))]
    for targets in links:
        for target in targets:
            outside[target] -= 1
    pending = [index for index, count in enumerate(outside) if count > 0]
    reachable = set(pending)
    while pending:
        for target in links[pending.pop()]:
            if target not in reachable:
                reachable.add(target)
                pending.append(target)
    on_cycle = any(0 in targets for targets in links)
    if 0 in reachable or not on_cycle:
        return []
    return [member for index, member in enumerate(members) if index not in reachable]


def _describe(garbage: "list[Any]") -> "dict[str, object]":
    identities = set(map(id, garbage))
    anatomies: "dict[int, anatomy.Anatomy]" = {}
    total = 0
    links: "set[tuple[str, str, bool]]" = set()
    for member in garbage:
        cls = type(member)
        found = anatomies.get(id(cls)) or anatomies.setdefault(id(cls), anatomy.Anatomy(cls))
        if found.kind == anatomy.TENSOR:
            total += sizes.eager_tensor_bytes(member) or 0
        elif found.kind == anatomy.ARRAY:
            total += found.base.nbytes.__get__(member)
        elif found.kind != anatomy.IGNORED:
            total += found.own_bytes(member)
        if found.by_user:
            for label, value in found.attributes(member):
                if id(value) in identities and gc.is_tracked(value):
                    links.add((found.name, label[1:], sizes.container_base(type(value)) is None))
    return {
        "type": sizes.type_name(type(garbage[0])),
        "objects": len(garbage),
        "bytes": total,
        "links": sorted(links)[:12],
    }
