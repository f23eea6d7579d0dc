"""Counts the objects of classes that no hook knows, by how many references each class has.

Every object of a class written in Python, and of most written in C++, holds one.
"""

import sys
from _weakref import ref
from itertools import chain, compress, islice

from .. import usercode
from ..handles import calling, lazily, recipe
from . import classes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..handles import Handle

_MAX_CLASSES = 100000
_FEWEST_GAINED = 2
_MAX_CANDIDATES, _MAX_TRACKED = 300, 6


@recipe
def _descendants(found: "Handle") -> "Handle":
    """Leads from a list of one class to a list of all below it. The list grows as it is read."""
    below = found.each(type.__subclasses__).then(chain.from_iterable).then(islice, _MAX_CLASSES)
    return lazily({}.get, found.then(list.extend, below), found)


_ALL = _descendants(calling(list, (object,)))


@recipe
def _references(every: "Handle") -> "Handle":
    return lazily(zip, every.each(id), every.each(sys.getrefcount)).then(dict)


class Populations:
    def __init__(self) -> None:
        # Each leads to a count. A name reads `library:class:method that closes one`.
        self.tracked: "dict[str, Handle]" = {}
        self._counts: "dict[int, int]" = {}

    def compare(self) -> None:
        """Chooses the classes to count: the user's own, and those whose objects can be closed."""
        before, self._counts = self._counts, _references(_ALL).read()
        gains = {key: count - before.get(key, count) for key, count in self._counts.items()}
        risen = [key for key, gain in gains.items() if gain >= _FEWEST_GAINED]
        wanted = frozenset(sorted(risen, key=lambda key: -gains[key])[:_MAX_CANDIDATES])
        choose = recipe(lambda all_: all_.then(compress, all_.each(id).each(wanted.__contains__)))
        found = {}
        for reference in choose(_ALL).each(ref).then(list).read():
            name = _name(reference() or object)
            if name is not None:
                found[name] = calling(reference).then(sys.getrefcount)
        self.tracked = dict(list({**self.tracked, **found}.items())[-_MAX_TRACKED:])
        # This registry is in C, where no survey sees it.
        callbacks = usercode.namespace(sys.modules.get("atexit")).get("_ncallbacks")
        if type(callbacks) is type(len):
            self.tracked["python:atexit:"] = calling(callbacks)


def _name(cls: type) -> "str | None":
    library, closer = classes.type_owner(cls), classes.closer(cls)
    is_wanted = not library or (closer and library != "tensormedic")
    return "%s:%s:%s" % (library, classes.type_name(cls), closer) if is_wanted else None
