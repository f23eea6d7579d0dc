"""Records each tf.function trace: which function, called from where, with what arguments."""

from types import FunctionType, MethodType

from ... import frames, usercode
from ...handles import holding
from ...heap import classes, containers, sizes
from ...heap.things import Acquaintances

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from ....shared.wire import Journal
    from ...counters import Counters
    from ..lifetimes import Lifetimes

_FUNCTION_FILES = ("def_function.py", "polymorphic_function.py")
_DATASET_FILES = ("structured_function.py", "dataset_ops.py")
_ENTRY_POINTS = ("__call__", "get_concrete_function")
_ALWAYS_DESCRIBED = 24
_MAX_ITEMS = 32
_MAX_DEPTH = 3
_MAX_WRAPPERS = 100000  # TensorFlow can wrap a method once more with each trace


class Traces:
    def __init__(self, journal: "Journal", counters: "Counters", lifetimes: "Lifetimes") -> None:
        self._journal = journal
        self._counters = counters
        self._lifetimes = lifetimes
        self._keys: "dict[tuple[object, ...], str]" = {}

    def graph_created(self, graph: object, caller: "FrameType") -> None:
        entry = _traced_call(caller)
        if entry is None:
            return
        variables = frames.own_variables(entry)
        function = variables.get("self")
        if function is None:
            return
        fields = vars(function)
        target, is_method = _python_function(fields.get("_python_function"))
        site = self._counters.site(entry)
        place = None
        if target is not None and not usercode.owner(target.__code__.co_filename):
            place = usercode.definition(target.__code__)
        name = target.__qualname__ if target is not None else str(fields.get("_name"))
        key = self._keys.setdefault(place or (name, site), str(len(self._keys)))

        count = self._counters.add("traces:" + key)
        self._lifetimes.count(graph, "graphs-alive:" + key)
        if not self._lifetimes.knows(function):
            self._lifetimes.count(function, "functions-alive:" + key)
            self._counters.add("functions-made:" + key)
        # A function that retraces for hours is described less and less often, in runs of four.
        if count > _ALWAYS_DESCRIBED and count % (1 << (count.bit_length() - 2)) >= 4:
            return
        keywords = variables.get("kwds", variables.get("kwargs", {}))
        self._journal.add(
            "trace",
            key=key,
            name=name,
            counted_as=fields.get("_name"),
            place=place,
            library=usercode.owner(target.__code__.co_filename) if target is not None else "",
            site=site,
            arguments=_arguments(target, is_method, variables.get("args", ()), keywords),
        )


def _traced_call(frame: "FrameType | None") -> "FrameType | None":
    """Returns the frame of the tf.function call that a new graph is the trace of, if any.

    Graphs are also made for branches, loop bodies, gradients, nested functions and datasets.
    """
    while frame is not None and frame.f_code.co_name in ("__init__", "func_graph_from_py_func"):
        frame = frame.f_back
    outer = frames.outermost_first(frame)[::-1]
    names = [each.f_code.co_name for each in outer]
    if "func_graph_from_py_func" in names or "_maybe_define_function" not in names[:4]:
        return None
    for index, each in enumerate(outer):
        filename = each.f_code.co_filename
        if filename.endswith(_DATASET_FILES):
            break
        if names[index] in _ENTRY_POINTS and filename.endswith(_FUNCTION_FILES):
            callers = outer[index + 1 : index + 3]
            for_dataset = any(c.f_code.co_filename.endswith(_DATASET_FILES) for c in callers)
            return None if for_dataset else each
    return None


def _python_function(function: object) -> "tuple[FunctionType | None, bool]":
    """Returns the function under decorators, and whether its first parameter is already bound."""
    is_method = False
    for _ in range(_MAX_WRAPPERS):
        if type(function) is MethodType:
            function, is_method = function.__func__, True
        elif type(function) is FunctionType:
            inner = vars(function).get("__wrapped__")
            if inner is None:
                return function, is_method
            function = inner
        elif type(function).__name__ == "partial":
            function = function.func  # type: ignore[attr-defined]
        else:
            call = classes.class_attribute(type(function), "__call__")
            if call is function:  # it is written in C, or cannot be called
                break
            function, is_method = call, True
    return None, False


def _arguments(
    target: "FunctionType | None", is_method: bool, args: "Any", keywords: "Any"
) -> "list[dict[str, object]]":
    names = target.__code__.co_varnames[is_method : target.__code__.co_argcount] if target else ()
    described = [
        dict(_describe(value, 0), name=names[index] if index < len(names) else "args[%d]" % index)
        for index, value in enumerate(args[:_MAX_ITEMS])
    ]
    for name, value in list(keywords.items())[:_MAX_ITEMS]:
        described.append(dict(_describe(value, 0), name=name, keyword=True))
    return described


def _layout(value: "Any") -> "sizes.Layout | None":
    if classes.base_named(type(value), "tensorflow", "TensorSpec") is not None:
        return None if value.shape.ndims is None else value.shape.as_list(), str(value.dtype.name)
    thing = Acquaintances().meet(holding(value))
    return sizes.layout(thing) if thing else None


def _describe(value: "Any", depth: int) -> "dict[str, object]":
    """Describes what TensorFlow tells traces apart by. Strings are recorded as hashes only."""
    cls = type(value)
    type_name = classes.type_name(cls)
    layout = _layout(value)
    if layout is not None:
        return {"is": "tensor", "shape": layout[0], "dtype": layout[1]}
    if value is None or cls is bool or cls is int or cls is float:
        return {"is": "value", "type": type_name, "value": value}
    if cls is str or cls is bytes:
        return {"is": "value", "type": type_name, "identity": hash(value)}
    if depth < _MAX_DEPTH and issubclass(cls, (list, tuple)):
        base: "Any" = list if issubclass(cls, list) else tuple
        items = [_describe(v, depth + 1) for v in base.__getitem__(value, slice(_MAX_ITEMS))]
        return {"is": base.__name__, "length": base.__len__(value), "items": items}
    if depth < _MAX_DEPTH and issubclass(cls, dict):
        pairs = list(dict.items(value))[:_MAX_ITEMS]
        items = [
            dict(_describe(v, depth + 1), name=containers.key_label(k) or "?") for k, v in pairs
        ]
        return {"is": "dict", "length": dict.__len__(value), "items": items}
    return {"is": "object", "type": type_name, "identity": id(value)}
