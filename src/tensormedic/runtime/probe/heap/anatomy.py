"""How to open each type of object: its own size, and the objects that it refers to."""

import gc
import sys
from itertools import chain, islice
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    GeneratorType,
    GetSetDescriptorType,
    MemberDescriptorType,
    ModuleType,
)

from .. import frames, usercode
from . import sizes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    Edges = list[tuple[str, Any]]

IGNORED, SCALAR, BUFFER, ARRAY, TENSOR, CONTAINER, PROXY, CACHE, SCOPE, OBJECT, SEALED = range(11)

_IGNORED_TYPES = (ModuleType, CodeType, BuiltinFunctionType, bool, type(None))
# Graphs, functions and sessions are counted by the hooks; opened, they would eat the budget.
_SEALED_MODULES = (
    "tensorflow.python.eager",
    "tensorflow.python.framework.ops",
    "tensorflow.python.framework.tensor",
    "tensorflow.python.framework.func_graph",
    "tensorflow.python.framework.dtypes",
    "tensorflow.python.client",
    "tensorflow.python.distribute",
    "tensorflow.core",
    "google.",
)
_INERT = frozenset(["TensorShape", "DType", "TensorSpec", "Dimension"])
# Keras's second reference to each attribute of a layer, which would be a second holder.
_MIRROR = "_obj_reference_counts_dict"
_MAX_SCANNED = 100000
_GOLDEN_RATIO = 0.6180339887498949


class Anatomy:
    """What the walk needs to know about one type."""

    __slots__ = (
        "base", "by_user", "dict_getter", "kind", "model", "name", "native", "opens_in_c",
        "owner", "sizer", "slots", "stream", "variable",
    )  # fmt: skip

    def __init__(self, cls: type) -> None:
        self.name = sizes.type_name(cls)
        self.owner = sizes.type_owner(cls)
        self.by_user = not self.owner
        self.sizer: "Callable[[Any], int]" = sizes.shallow_sizer(cls)
        self.base: "Any" = sizes.container_base(cls) or sizes.base_named(cls, "numpy", "ndarray")
        self.model = sizes.is_model(cls)
        self.variable = sizes.base_named(cls, "tensorflow", "Variable") is not None
        self.stream: "Any" = sizes.base_named(cls, "_io", "StringIO", "BytesIO")
        getter = sizes.class_attribute(cls, "__dict__")
        # A proxy hands the request for its __dict__ on to the object that it wraps.
        is_proxy = any("Proxy" in sizes.type_name(base) for base in sizes.mro(cls))
        is_plain = type(getter) in (GetSetDescriptorType, MemberDescriptorType) and not is_proxy
        self.dict_getter: "Callable[[Any], Any] | None" = getter.__get__ if is_plain else None
        self.slots = [
            ("." + name, slot.__get__)
            for base in sizes.mro(cls)
            if "__slots__" in sizes.class_dict(base)
            for name, slot in list(sizes.class_dict(base).items())
            if type(slot) is MemberDescriptorType
        ]
        self.opens_in_c = (
            not (is_plain or self.slots) or issubclass(cls, BaseException) or self.name == "partial"
        )
        self.kind = self._kind(cls)
        # Whether it may own memory that cannot be sized from Python.
        from_library = self.owner not in ("", "python", "numpy") or self.name == "mmap"
        self.native = from_library and self.kind in (OBJECT, SEALED)

    def _kind(self, cls: type) -> int:
        if issubclass(cls, _IGNORED_TYPES) or self.owner == "tensormedic" or self.name in _INERT:
            return IGNORED
        if issubclass(cls, (int, float, complex)) or sizes.base_named(cls, "numpy", "generic"):
            return SCALAR
        if issubclass(cls, (str, bytes, bytearray)):
            return BUFFER
        # What Keras puts around a list or dict that is stored on a layer.
        if sizes.base_named(cls, "tensorflow", "List", "_DictWrapper", "_TupleWrapper"):
            return PROXY
        if self.base is not None:
            return CONTAINER if self.base in sizes.CONTAINERS else ARRAY
        if sizes.is_eager_tensor(cls):
            return TENSOR
        if cls is FunctionType or cls is GeneratorType or issubclass(cls, type):
            return SCOPE
        if self.name == "_lru_cache_wrapper":
            return CACHE
        return SEALED if sizes.type_module(cls).startswith(_SEALED_MODULES) else OBJECT

    def fields(self, thing: object) -> "dict[str, Any]":
        found = self.dict_getter(thing) if self.dict_getter is not None else None
        return found if type(found) is dict else {}

    def attributes(self, thing: object) -> "Edges":
        pairs = list(islice(self.fields(thing).items(), 500))
        edges = [("." + k, value) for k, value in pairs if type(k) is str and k != _MIRROR]
        edges.sort(key=lambda edge: edge[0].startswith("._"))  # a public name makes the better path
        for label, getter in self.slots:
            try:
                edges.append((label, getter(thing)))
            except AttributeError:  # an unset slot
                continue
        return edges

    def unwrap(self, proxy: object) -> object:
        storage = self.fields(proxy).get("_storage")
        return storage if type(storage) is list else object.__getattribute__(proxy, "__wrapped__")

    def hidden_parts(self, thing: object) -> "Edges":
        """Returns what a C type holds, such as the items of a cycle or a traceback's frames."""
        own = self.fields(thing)
        parts = gc.get_referents(thing)[:200]
        return [("", part) for part in parts if part is not own and not is_globals(part)]

    def own_bytes(self, thing: "Any") -> int:
        if self.variable:
            return sizes.variable_bytes(self.fields(thing)) or 0
        if self.stream is not None:  # a StringIO's own figure leaves out its text
            return max(self.sizer(thing), int(self.stream.tell(thing)))
        if self.name == "ImagingCore":  # Pillow's pixels
            width, height = thing.size
            return int(width * height * (4 if thing.bands > 1 else 1))
        if self.name.startswith("c_") and sizes.base_named(type(thing), "_ctypes", "Array"):
            return int(sys.modules["_ctypes"].sizeof(thing))
        return self.sizer(thing)


def is_globals(thing: "Any") -> bool:
    return type(thing) is dict and "__name__" in thing and "__loader__" in thing


def buffer_owner(array: "Any", ndarray: "Any") -> "Any":
    """Returns the object whose memory an array uses. A view of two numbers pins all of it."""
    for _ in range(16):
        base = ndarray.base.__get__(array)
        if sizes.type_name(type(base)) == "DummyArray":  # made by as_strided
            base = vars(base).get("base")
        if not issubclass(type(base), ndarray):
            known = issubclass(type(base), (bytes, bytearray))
            return base if known or sizes.type_name(type(base)) in ("mmap", "memoryview") else array
        array = base
    return array


def sample(container: "Any", base: "Any", count: int) -> "list[Any]":
    """Returns up to `count` items (key and value pairs of a dict), spread over the container."""
    length = base.__len__(container)
    if base is list or base is tuple:
        if length <= count:
            return list(base.__getitem__(container, slice(count)))
        # Even spacing would fall into step with items that alternate, such as x, y, x, y.
        spots = [int((i + i * _GOLDEN_RATIO % 1) * length / count) for i in range(count)]
        return [base.__getitem__(container, spot) for spot in sorted(set(spots))]
    items = dict.items(container) if base is dict else base.__iter__(container)
    scanned = min(length, _MAX_SCANNED)
    return list(islice(items, 0, scanned, max(1, scanned // count) | 1))[: 2 * count]


def cache_parts(cache: "Any") -> "tuple[int, int | None, list[Any]]":
    """Returns an lru_cache's length, its bound, and its keys and results."""
    info = type(cache).cache_info(cache)
    if info.maxsize is not None and info.currsize > _MAX_SCANNED:
        return info.currsize, info.maxsize, []
    own = vars(cache)
    parts = [part for part in gc.get_referents(cache) if part is not own]
    return info.currsize, info.maxsize, parts


def scope_variables(thing: "Any") -> "tuple[str, bool, Edges]":
    """Returns the name and variables of a class, function or generator, and if it is the user's."""
    cls = type(thing)
    if cls is GeneratorType:
        frame = thing.gi_frame
        variables = frames.local_variables(frame) if frame is not None else {}
        code = thing.gi_code
        prefix = code.co_name + ".<locals>."
        return prefix, not usercode.owner(code.co_filename), list(variables.items())
    if cls is FunctionType:
        by_user = not usercode.owner(thing.__code__.co_filename)
        return "", by_user, _function_variables(thing)
    if sizes.type_owner(thing):
        return "", False, []
    pairs = list(sizes.class_dict(thing).items())
    return sizes.type_name(thing) + ".", True, [p for p in pairs if p[0] != "__annotations__"]


def _function_variables(function: "Any") -> "Edges":
    code = function.__code__
    maker = function.__qualname__.rpartition(".<locals>.")[0].rpartition(".")[2] or code.co_name
    edges = []
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        edges += [("%s.<locals>.%s" % (maker, name), held) for held in gc.get_referents(cell)]
    parameters = code.co_varnames[: code.co_argcount]
    defaults = zip(reversed(parameters), reversed(function.__defaults__ or ()))
    for name, value in chain(defaults, list((function.__kwdefaults__ or {}).items())):
        edges.append(("%s.<defaults>.%s" % (code.co_name, name), value))
    return edges + [("%s.%s" % (code.co_name, k), v) for k, v in list(vars(function).items())]
