"""Searches for growing containers where the walk does not go: in libraries, and past its budget.

Each pass surveys the heap a slice at a time, and compares the lengths with those of the last pass.
A container that has grown gets a path and a handle, and from then on every census walks it.
"""

import gc
import sys

from .. import usercode
from ..own_thread import cpu_seconds
from . import classes, containers, parts, roots
from .anatomy import IGNORED, SEALED
from .nodes import keeper_below
from .populations import Populations
from .survey import Survey
from .things import Acquaintances

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator

    from ..handles import Handle
    from .nodes import Keeper
    from .things import Thing

    Start = tuple[str, str, Handle, Keeper | None]  # path, library, way, and what it is inside

_SLICE_S = 0.35  # of CPU time
_MAX_FOUND, _MAX_NEW = 16, 12


class Found:
    """A container that grew. `library` is empty if a variable of the user's leads to it."""

    def __init__(self, path: str, library: str, handle: "Handle", keeper: "Keeper | None") -> None:
        self.path, self.library, self.handle, self.keeper = path, library, handle, keeper
        self.is_weak = False


class Search:
    def __init__(self) -> None:
        self.found: "dict[int, Found]" = {}  # by id, the latest to have grown last
        self.passes = 0
        self.populations = Populations()
        self._lengths: "dict[int, int]" = {}
        self._slices: "Iterator[None] | None" = None

    @property
    def is_under_way(self) -> bool:
        return self._slices is not None

    def begin(self, own_modules: "list[str]", unwalked: "list[Start]", walked: "set[int]") -> None:
        """Starts a pass. `walked` has the containers that need no finding."""
        self._slices = self._pass(own_modules, unwalked, walked)

    def advance(self, rest: "Callable[[], object]") -> None:
        """Does a slice of the pass. A fault ends the pass."""
        slices, self._slices = self._slices or iter(()), None
        deadline = cpu_seconds() + _SLICE_S
        for _ in slices:
            rest()
            if cpu_seconds() > deadline:
                self._slices = slices
                return

    def _pass(
        self, own_modules: "list[str]", unwalked: "list[Start]", walked: "set[int]"
    ) -> "Iterator[None]":
        names = [name for name in list(sys.modules) if type(name) is str]
        closed = [id(usercode.namespace(sys.modules.get(name))) for name in names]
        survey = Survey([id(sys.modules), *closed])
        lengths: "dict[int, int]" = {}
        grown: "list[tuple[int, int, Start]]" = []
        for start in _starts(own_modules, unwalked, names):
            for identity, length in survey.lengths_from(start[2]).items():
                if length:
                    lengths[identity] = length
                    gain = length - self._lengths.get(identity, length)
                    if gain > 0 and (identity in self.found or identity not in walked):
                        grown.append((gain, identity, start))
            yield
        self._lengths = lengths
        self.populations.compare()
        self.passes += 1
        known = Acquaintances()
        for _, identity, start in sorted(grown, key=lambda each: each[0])[-_MAX_NEW:]:
            found = self.found.pop(identity, None) or _name(known, start, survey.way_to(identity))
            if found is not None:
                self.found[identity] = found
            yield
        for identity in list(self.found)[:-_MAX_FOUND]:
            del self.found[identity]


def _starts(own: "list[str]", unwalked: "list[Start]", modules: "list[str]") -> "Iterator[Start]":
    """Yields the libraries first, since the user's objects lead to their state by odd ways."""
    for name in modules:  # a module is listed before those that import from it, and names it best
        library = usercode.module_owner(sys.modules.get(name))
        if library not in ("", "tensormedic", "autograph"):
            yield name, library, roots.globals_of(name), None
    yield from unwalked
    for name in own:
        yield "" if name in roots.MAIN else name, "", roots.globals_of(name), None


def _name(known: Acquaintances, start: "Start", way: "list[int]") -> "Found | None":
    """Follows the ids that a survey passed, and spells the path as the source would."""
    path, library, handle, keeper = start
    thing = known.meet(handle)
    is_namespace = thing is not None and containers.is_globals(thing)
    is_weak = False
    for identity in way:
        if thing is None or thing.anatomy.kind == IGNORED:  # gone, or one of the probe's
            return None
        if thing.anatomy.is_class and start[1]:
            path = _class_name(thing) or path
        if thing.anatomy.kind == SEALED:  # what lies inside a graph or a function is TensorFlow's
            library = library or thing.anatomy.owner
        is_weak = is_weak or thing.anatomy.name.startswith("Weak")
        keeper = keeper_below(keeper, path, thing.anatomy)
        is_namespace = is_namespace or thing.anatomy.base is None
        key, inner = _step(known, thing, identity)
        if key is not None and is_namespace:
            path, is_namespace = "%s.%s" % (path, key) if path else key, False
        elif not is_namespace:
            path += "[%r]" % key if containers.key_label(key) else "[*]"
        thing = inner
    if thing is None or is_namespace:  # an object has gained an attribute
        return None
    found = Found(path, library, thing.handle, keeper)
    found.is_weak = is_weak
    return found


def _class_name(cls: "Thing") -> str:
    module = cls.handle.then(classes.class_dict).item("__module__").then(str.__str__).get()
    return "%s.%s" % (module, cls.handle.then(classes.type_name).get()) if module else ""


def _step(known: Acquaintances, thing: "Thing", identity: int) -> "tuple[str | None, Thing | None]":
    """Returns a part of an object, with its key or attribute name if it has one."""
    base: "Any" = thing.anatomy.base
    if base is dict:
        named = containers.named(known, thing.handle)
    else:
        named = [(label[1:], part) for label, part in parts.attributes(known, thing)]
    for name, part in named:
        if part.id == identity:
            return name, part
    referents = thing.handle.then(gc.get_referents)
    ids = referents.each(id).then(list).get() or []
    if identity not in ids:
        return None, None
    return None, known.meet(referents.item(ids.index(identity)))
