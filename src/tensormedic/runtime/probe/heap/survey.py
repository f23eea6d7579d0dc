"""Measures every container within a few steps of an object, at the speed of C.

A walk makes a handle for each object, which is too slow for all that the libraries hold. A survey
takes a whole level at a time within one chain, and keeps only ids and lengths.
"""

import gc
from _collections import deque  # type: ignore[import-not-found]
from _operator import ge, is_, not_
from _weakref import ref
from itertools import chain, compress, islice, repeat
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)

from ..handles import clearing, holding, lazily, together

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

    from ..handles import Handle

LONGEST_OPENED = 200  # a longer container is only measured
_LEVELS = 8
_MAX_IN_A_LEVEL = 20000  # bounds how long one survey holds the GIL
# These hold no registry, or lead to all the code there is.
_DULL = frozenset(map(id, (
    str, bytes, int, float, bool, type(None), tuple, frozenset, property, classmethod, staticmethod,
    ref, BuiltinFunctionType, CodeType, FrameType, FunctionType, GetSetDescriptorType,
    MemberDescriptorType, MethodType, ModuleType, type(str.join), type(object.__init__),
)))  # fmt: skip


class Survey:
    """One pass over the heap. No object is entered twice."""

    def __init__(self, closed: "Iterable[int]") -> None:
        """`closed` has the ids of objects that are entered only as a starting point."""
        self._parents: "dict[int, int]" = dict.fromkeys(closed, 0)
        self._lengths: "dict[int, int]" = {}
        # These hold objects only while a chain runs.
        self._scratch: "list[list[Any]]" = [[], [], [], [], []]
        level = holding(self._scratch[0])
        left = together(self._step(level), level.then(len)).item(1)
        steps = left.again_and_again().then(islice, _LEVELS).then(all)
        self._descent = together(*map(clearing, self._scratch), self._descend(level), steps)

    def lengths_from(self, start: "Handle") -> "dict[int, int]":
        """Returns the length of each container that was not met before, by its id."""
        self._lengths.clear()
        identity = start.then(id).get()
        if identity is not None:
            self._parents[identity] = 0
            first = _assign(holding(self._scratch[0]), start.then(repeat, 1))
            together(first, self._descent).then(len).get()
        return self._lengths

    def way_to(self, identity: int) -> "list[int]":
        """Returns the ids from below the starting point down to an object."""
        way: "list[int]" = []
        while self._parents.get(identity) and len(way) <= _LEVELS:
            way.append(identity)
            identity = self._parents[identity]
        return way[::-1]

    def _step(self, level: "Handle") -> "Handle":
        measured = []
        for base in (dict, list, set, deque):
            is_member = lazily(map, type.__subclasscheck__, repeat(base), level.each(type))
            members = holding(self._scratch[1])
            pairs = lazily(zip, members.each(id), members.each(base.__len__))
            measured += [_assign(members, level.then(compress, is_member))]
            measured += [lazily(self._lengths.update, pairs)]
        lengths = level.each(id).each(self._lengths.get, 0)
        is_short = lazily(map, ge, repeat(LONGEST_OPENED), lengths)
        shorter = _assign(level, level.then(compress, is_short))
        return together(*measured, shorter, self._descend(level))

    def _descend(self, level: "Handle") -> "Handle":
        """Replaces the level by what it refers to, and notes the parent of each new object."""
        groups, parts, parents, is_wanted = map(holding, self._scratch[1:])
        repeated = lazily(map, repeat, level.each(id), groups.each(len))
        is_dull = parts.each(type).each(id).each(_DULL.__contains__)
        noted = lazily(map, self._parents.setdefault, parts.each(id), parents)
        return together(
            _assign(groups, level.each(gc.get_referents)),
            _assign(parts, groups.then(chain.from_iterable).then(islice, _MAX_IN_A_LEVEL)),
            _assign(parents, repeated.then(chain.from_iterable).then(islice, _MAX_IN_A_LEVEL)),
            _assign(is_wanted, is_dull.each(not_)),
            _assign(parts, parts.then(compress, is_wanted)),
            _assign(parents, parents.then(compress, is_wanted)),
            _assign(level, parts.then(compress, lazily(map, is_, noted, parents))),
        )


def _assign(scratch: "Handle", items: "Handle") -> "Handle":
    return lazily(list.__setitem__, scratch, slice(None), items)
