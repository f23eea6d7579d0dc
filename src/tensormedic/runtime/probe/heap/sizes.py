"""Sizes and names of objects, found without running any of the user's code.

`len`, `getattr`, `isinstance` and `sys.getsizeof` all can run it, so this module dispatches on
`type(x)` and calls the slots of base types.
"""

import sys
from _collections import deque  # type: ignore[import-not-found]

from ...shared.terms import FRAMEWORKS, tensor_bytes
from .. import usercode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    Layout = tuple[list[int | None] | None, str]  # shape and dtype

mro: "Callable[[type], tuple[type, ...]]" = type.__dict__["__mro__"].__get__
class_dict: "Callable[[type], dict[str, Any]]" = type.__dict__["__dict__"].__get__
type_name: "Callable[[type], str]" = type.__dict__["__name__"].__get__
CONTAINERS: "tuple[Any, ...]" = (list, dict, tuple, set, frozenset, deque)

_module_name = type.__dict__["__module__"].__get__
_MethodDescriptor = type(str.join)
# An eager tensor's handle, shape and aligned buffer, whatever it holds.
TENSOR_OVERHEAD_BYTES = 400
_MAX_LABEL = 32


def type_module(cls: type) -> str:
    try:
        name = _module_name(cls)
    except AttributeError:
        return ""
    return name if type(name) is str else ""


def type_owner(cls: type) -> str:
    """Returns the library that defines a class, or "" for the user's own."""
    module = type_module(cls)
    package = module.partition(".")[0]
    if package in FRAMEWORKS:
        return package
    return usercode.module_owner(sys.modules.get(module))


def class_attribute(cls: type, name: str) -> "Any":
    for base in mro(cls):
        if name in class_dict(base):
            return class_dict(base)[name]
    return None


def base_named(cls: type, package: str, *names: str) -> "Any":
    """Returns the class's ancestor from a library, without importing that library."""
    for base in mro(cls):
        if type_name(base) in names and type_module(base).startswith(package):
            return base
    return None


def is_eager_tensor(cls: type) -> bool:
    return base_named(cls, "tensorflow", "_EagerTensorBase") is not None


def is_model(cls: type) -> bool:
    return any(base_named(cls, package, "Model") for package in FRAMEWORKS)


def layout(value: "Any") -> "Layout | None":
    """Returns the shape and dtype of an array, a NumPy scalar or a tensor, and else None."""
    cls = type(value)
    array = base_named(cls, "numpy", "ndarray", "generic")
    if array is not None:
        return list(array.shape.__get__(value)), str(array.dtype.__get__(value).name)
    spec = base_named(cls, "tensorflow", "TensorSpec")
    if spec is not None or is_eager_tensor(cls):
        shape = value.shape
        return None if shape.ndims is None else shape.as_list(), str(value.dtype.name)
    return None


def eager_tensor_bytes(tensor: "Any") -> "int | None":
    size = tensor_bytes(list(tensor._shape_tuple()), tensor.dtype.name)
    return None if size is None else size + TENSOR_OVERHEAD_BYTES


def is_on_gpu(tensor: "Any") -> bool:
    return ":GPU:" in getattr(tensor, "backing_device", "")


def is_variable_on_gpu(fields: "dict[str, Any]") -> bool:
    """Returns whether a variable's values are on the GPU. Its handle is always on the host."""
    handle: "Any" = fields.get("_handle")
    return is_eager_tensor(type(handle)) and ":GPU:" in handle.device


def variable_bytes(fields: "dict[str, Any]") -> "int | None":
    shape, dtype = fields.get("_shape"), fields.get("_dtype")
    if shape is None or dtype is None or shape.ndims is None:
        return None
    return tensor_bytes(shape.as_list(), dtype.name)


def variable_summary(fields: "dict[str, Any]") -> str:
    return "%s variable %s" % (fields["_dtype"].name, tuple(fields["_shape"].as_list()))


def shallow_sizer(cls: type) -> "Callable[[Any], int]":
    """Returns the nearest `__sizeof__` that is written in C."""
    for base in mro(cls):
        method = class_dict(base).get("__sizeof__")
        if type(method) is _MethodDescriptor:
            return method  # type: ignore[return-value]
    return object.__sizeof__


def container_base(cls: type) -> "Any":
    for base in CONTAINERS:
        if issubclass(cls, base):
            return base
    return None


def key_label(key: object) -> "str | None":
    """Returns a dict key if it reads as a name. Other keys are data, and may be secrets."""
    if type(key) is not str or not 0 < len(key) <= _MAX_LABEL:
        return None
    plain = all(character.isalnum() or character in "_-/. " for character in key)
    return key if plain and sum(map(str.isdigit, key)) <= 4 else None


def summary(value: "Any", depth: int = 0) -> str:
    """Says what an item is, such as "float32 array (16, 48, 3)", and never what it holds."""
    cls = type(value)
    found = layout(value)
    if found is not None:
        noun = "tensor" if is_eager_tensor(cls) else "array"
        return "%s %s %s" % (found[1], noun, tuple(found[0] or ()))
    if (cls is tuple or cls is list) and depth == 0 and value:
        parts = [summary(item, 1) for item in value[:3]] + ["..."] * (len(value) > 3)
        return "%s of %s" % (cls.__name__, ", ".join(parts))
    return type_name(cls)
