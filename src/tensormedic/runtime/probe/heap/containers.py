"""Lists a spread of the items of a list, tuple, deque, set or dict, whatever its size."""

import sys
from _operator import is_, is_not
from itertools import compress, count, islice, repeat

from ..handles import lazily, recipe, together
from .things import facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..handles import Handle
    from .things import Acquaintances, Edges, Thing

# A set or dict is counted through to an item, at each reading of anything below it.
_MAX_COUNTED = 2000
_GOLDEN_RATIO = 0.6180339887498949
_MAX_LABEL = 32
_MAX_NAMES, _MAX_NAME_LENGTH = 5000, 200
_NOTHING = (), (), ()  # the facts of a container that has changed under us
_DICTS_REVERSE = sys.version_info >= (3, 8)


def spread(length: int, most: int) -> "list[int]":
    """Returns up to `most` places among `length`."""
    if length <= most:
        return list(range(length))
    # Even spacing would fall into step with items that alternate, such as x, y, x, y.
    return sorted({int((i + i * _GOLDEN_RATIO % 1) * length / most) for i in range(most)})


def at(
    known: "Acquaintances", sequence: "Handle", base: "Any", places: "list[int]"
) -> "list[Thing]":
    """Returns the items at some places of a list, tuple or deque."""
    items = lazily(map, base.__getitem__, sequence.then(repeat), places).then(list)
    found = facts(items).get() or _NOTHING
    return known.introduce(found, lambda place: sequence.then(base.__getitem__, place), places)


def _counted(known: "Acquaintances", iterator: "Handle", length: int, most: int) -> "list[Thing]":
    length = min(length, _MAX_COUNTED)
    stride = max(1, length // most) | 1
    found = facts(iterator.then(islice, 0, length, stride).then(list)).get() or _NOTHING
    return known.introduce(
        found, lambda place: iterator.then(islice, place, None).then(next), count(0, stride)
    )


def sample(
    known: "Acquaintances", container: "Handle", base: "Any", length: int, most: int
) -> "list[Thing]":
    """Returns about `most` items, or values of a dict, with the newest last."""
    if base is dict:
        return _of_view(known, container.then(dict.values), length, most)
    if base is set or base is frozenset:
        return _counted(known, container.then(base.__iter__), length, most)
    return at(known, container, base, spread(length, most))


def sample_keys(known: "Acquaintances", table: "Handle", length: int, most: int) -> "list[Thing]":
    return _of_view(known, table.then(dict.keys), length, most)


def _of_view(known: "Acquaintances", view: "Handle", length: int, most: int) -> "list[Thing]":
    if length <= _MAX_COUNTED or not _DICTS_REVERSE:
        return _counted(known, view, length, most)
    newest = _counted(known, view.then(reversed), length // 2, most // 2)
    return _counted(known, view, length // 2, most // 2) + newest[::-1]


def filled_places(slots: "Handle") -> "list[int]":
    """Returns where a list holds something else than None."""
    is_filled = slots.then(list.__iter__).each(is_not, None)
    return lazily(compress, lazily(count, 0), is_filled).then(list).read()  # type: ignore[no-any-return]


@recipe
def _names_and_facts(table: "Handle") -> "Handle":
    keys = table.then(dict.keys)
    is_name = keys.each(type).each(is_, str)
    names, values = (view.then(compress, is_name) for view in (keys, table.then(dict.values)))
    names, values = (each.then(islice, _MAX_NAMES).then(list) for each in (names, values))
    # Cut, since a key may be a whole document. A name that is cut leads nowhere.
    names = names.each(str.__getitem__, slice(_MAX_NAME_LENGTH)).then(list)
    return together(names, facts(values))


def named(known: "Acquaintances", table: "Handle") -> "Edges":
    """Returns the values of a dict whose keys are strings, such as an object's attributes."""
    names, found = _names_and_facts(table).get() or ([], _NOTHING)
    return list(zip(names, known.introduce(found, lambda key: table.then(dict.get, key), names)))


@recipe
def _has_module_names(table: "Handle") -> "Handle":
    return together(*(table.then(dict.__contains__, key) for key in ("__name__", "__loader__")))


def is_globals(thing: "Thing") -> bool:
    return thing.anatomy.builtin is dict and _has_module_names(thing.handle).get() == (True, True)


def key_label(key: object) -> "str | None":
    """Returns a dict key if it reads as a name. Other keys are data, and may be secrets."""
    if type(key) is not str or not 0 < len(key) <= _MAX_LABEL:
        return None
    plain = all(character.isalnum() or character in "_-/. " for character in key)
    return key if plain and sum(map(str.isdigit, key)) <= 4 else None
