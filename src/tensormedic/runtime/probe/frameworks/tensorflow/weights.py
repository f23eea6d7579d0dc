"""Adds up the variables that are alive: weights and optimizer state, by the line that made each."""

from _weakref import ref
from itertools import takewhile

from ....shared.terms import tensor_bytes
from ... import frames, usercode
from ...handles import calling, holding
from ...heap import classes, parts, sizes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from ...counters import Counters
    from ...heap.things import Acquaintances, Thing

_MAX_LAYERS = 5000
_LARGEST_NAMED = 3


class _Variable:
    __slots__ = ("bytes", "is_state", "layer", "layout", "pool", "reference", "site")

    def __init__(self, variable: object, site: str, layer: str, is_state: bool) -> None:
        self.reference, self.site, self.layer, self.is_state = ref(variable), site, layer, is_state
        self.layout: "sizes.Layout | None" = None
        self.pool: "int | None" = None
        self.bytes = 0


class Weights:
    def __init__(self, counters: "Counters") -> None:
        self._counters = counters
        self._layer_sites: "dict[int, str]" = {}
        self._variables: "dict[int, _Variable]" = {}
        self._count_at_sweep = 0
        self.building: "tuple[str, str] | None" = None  # the site and class of the latest layer

    def layer_created(self, layer: object, caller: "FrameType") -> None:
        if len(self._layer_sites) >= _MAX_LAYERS:
            self._layer_sites.clear()
        self._layer_sites[id(layer)] = self._counters.site(caller)

    def weight_added(self, layer: object, caller: "FrameType") -> None:
        """Notes the layer, since its weights are made on a later line than it was."""
        site = self._layer_sites.get(id(layer)) or self._counters.site(caller)
        self.building = site, classes.type_name(type(layer))

    def variable_created(self, variable: object, caller: "FrameType") -> None:
        outwards = (each.f_code for each in reversed(frames.outermost_first(caller)))
        codes = list(takewhile(lambda code: usercode.owner(code.co_filename), outwards))
        is_state = any(map(_is_optimizers, codes))
        in_layer = not is_state and any(each.co_name == "add_weight" for each in codes)
        site, layer = (self.building if in_layer else None) or (self._counters.site(caller), "")
        self._variables[id(variable)] = _Variable(variable, site, layer, is_state)

    def sweep(self, only_if_grown: bool = True) -> None:
        """Forgets the dead."""
        if only_if_grown and len(self._variables) <= self._count_at_sweep:
            return
        known = list(self._variables.copy().items())
        references = holding([each.reference for _, each in known])
        now = references.each(ref.__call__).each(id).then(list).read()
        for (identity, each), found in zip(known, now):
            if found != identity and self._variables.get(identity) is each:
                self._variables.pop(identity, None)
        self._count_at_sweep = len(self._variables)

    def describe(self, known: "Acquaintances", rest: "Any") -> "list[dict[str, object]]":
        """Returns the totals for RAM and for each pool, with the largest weights in each."""
        self.sweep(only_if_grown=False)
        by_pool: "dict[int | None, list[_Variable]]" = {}
        for each in list(self._variables.values()):
            if each.layout is None:
                _measure(each, known)
                rest()
            by_pool.setdefault(each.pool, []).append(each)
        return [_totals(pool, variables) for pool, variables in by_pool.items()]


def _is_optimizers(code: "Any") -> bool:
    name = code.co_filename.replace("\\", "/").rpartition("/")[2]
    return "optimizer" in name or name == "slot_creator.py"


def _measure(variable: _Variable, known: "Acquaintances") -> None:
    thing = known.meet(calling(variable.reference))
    layout = thing and (sizes.variable_layout(thing) or _layout_in_a_graph(thing, known))
    if thing and layout:  # or else it is still being made
        variable.bytes, variable.layout = tensor_bytes(*layout) or 0, layout
        variable.pool = sizes.pool_of_variable(known, thing)


def _layout_in_a_graph(variable: "Thing", known: "Acquaintances") -> "sizes.Layout | None":
    """Returns the layout of a variable of TensorFlow 1, which its first value has."""
    field = parts.field(variable, "_initial_value")
    tensor = known.meet(field) if field else None
    found = tensor and (
        sizes.variable_layout(tensor) or sizes.variable_layout(tensor, "_shape_val")
    )
    return (found[0], found[1].replace("_ref", "")) if found else None


def _totals(pool: "int | None", variables: "list[_Variable]") -> "dict[str, object]":
    weights = sorted((e for e in variables if e.bytes and not e.is_state), key=lambda e: -e.bytes)
    return {
        "pool": pool,
        "bytes": sum(each.bytes for each in weights),
        "state_bytes": sum(each.bytes for each in variables if each.is_state),
        "largest": [
            {"bytes": each.bytes, "layout": each.layout, "site": each.site, "layer": each.layer}
            for each in weights[:_LARGEST_NAMED]
        ],
    }
