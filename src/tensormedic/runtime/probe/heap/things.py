"""Meets the user's objects: a handle, and what the object was when the handle was followed."""

import sys
from itertools import repeat

from ..handles import lazily, recipe, together
from .anatomy import Anatomy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable

    from ..handles import Handle

    Edges = list[tuple[str, "Thing"]]

_OWN_REFERENCES = 2  # the list's in `facts`, and the argument's


class Thing:
    """One object. `references` counts those of the program."""

    __slots__ = ("_key", "_way", "anatomy", "id", "references")

    def __init__(
        self, identity: int, anatomy: Anatomy, references: int, way: "Any", key: object
    ) -> None:
        self.id, self.anatomy, self.references = identity, anatomy, references
        self._way, self._key = way, key

    @property
    def handle(self) -> "Handle":
        """The handle. Most things are numbers or None, so it is made only when asked for."""
        return self._way(self._key)  # type: ignore[no-any-return]


@recipe
def facts(items: "Handle") -> "Handle":
    """Leads from a list that a chain has made to the id, class and references of each item."""
    columns = (items.each(function).then(list) for function in (id, type, sys.getrefcount))
    return together(*columns)


def _itself(handle: "Handle") -> "Handle":
    return handle


class Acquaintances:
    """Makes things, and works out each class's anatomy once. It is for one look, not to keep."""

    def __init__(self) -> None:
        self.anatomies: "dict[int, Anatomy]" = {}

    def anatomy(self, cls: type) -> Anatomy:
        found = self.anatomies.get(id(cls))
        if found is None:
            found = self.anatomies[id(cls)] = Anatomy(cls)
        return found

    def meet(self, handle: "Handle") -> "Thing | None":
        """Returns the thing at the end of a way, or None if the way leads nowhere."""
        found = facts(lazily(list, handle.then(repeat, 1))).get()
        return self.introduce(found, _itself, [handle])[0] if found else None

    def meet_named(self, handles: "list[tuple[str, Handle]]") -> "Edges":
        met = [(name, self.meet(handle)) for name, handle in handles]
        return [(name, thing) for name, thing in met if thing is not None]

    def introduce(
        self, found: "Any", way: "Callable[[Any], Handle]", keys: "Iterable[Any]"
    ) -> "list[Thing]":
        """Makes things of what `facts` has read. `way(key)` gives the handle of each."""
        return [
            Thing(identity, self.anatomy(cls), references - _OWN_REFERENCES, way, key)
            for identity, cls, references, key in zip(found[0], found[1], found[2], keys)
        ]
