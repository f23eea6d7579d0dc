"""Compares the arguments of a function's traces: what changes, and the signature that covers it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tensormedic.recording.model import Trace

Argument = dict[str, Any]

_RECENT_TRACES = 40
_EXAMPLES = 4
_PYTHON_DTYPES = {"float": "float32", "int": "int32", "str": "string", "bytes": "string"}


@dataclass(frozen=True)
class Change:
    argument: str
    how: str
    distinct: int
    sentence: str


def _by_name(traces: list[Trace]) -> dict[str, list[Argument]]:
    found: dict[str, list[Argument]] = {}
    for trace in traces[-_RECENT_TRACES:]:
        for argument in trace.arguments:
            found.setdefault(argument["name"], []).append(argument)
    return found


def changes(traces: list[Trace]) -> list[Change]:
    """Returns how each argument changes between traces, the most variable first."""
    found = [
        max(within, key=lambda change: change.distinct)
        for name, seen in _by_name(traces).items()
        if (within := list(_changes(name, seen)))
    ]
    return sorted(found, key=lambda change: -change.distinct)


def _changes(name: str, seen: list[Argument]) -> Iterator[Change]:
    def varying(how: str, phrase: str, values: list[Any], show: bool = True) -> Iterator[Change]:
        distinct = list(dict.fromkeys(map(str, values)))
        if len(distinct) > 1:
            more = ", ..." if len(distinct) > _EXAMPLES else ""
            examples = f": {', '.join(distinct[:_EXAMPLES])}{more}" if show else ""
            yield Change(name, how, len(distinct), f"{name} {phrase}{examples}")

    kinds = [each.get("dtype") or each.get("type") or each["is"] for each in seen]
    if len({each["is"] for each in seen}) > 1:
        yield from varying("type", "changes type between calls", kinds)
    elif seen[0]["is"] == "tensor":
        yield from varying("type", "changes dtype between calls", kinds)
        shapes = [tuple(each["shape"] or ()) for each in seen]
        yield from varying("shape", "changes shape between calls", shapes)
    elif seen[0]["is"] == "value":
        values = [each.get("identity", each.get("value")) for each in seen]
        shown = [*{f"{v:.4g}" if isinstance(v, float) else v: None for v in values}]
        phrase = f"is a Python {kinds[-1]}, and each new value gets its own graph"
        examples = f": {', '.join(map(str, shown[:_EXAMPLES]))}, ..." * ("identity" not in seen[-1])
        yield from varying("python-value", phrase + examples, values, show=False)
    elif seen[0]["is"] == "object":
        phrase = f"is a new {kinds[-1]} object each time, and objects are told apart by identity"
        yield from varying("object", phrase, [each["identity"] for each in seen], show=False)
    elif len({each["length"] for each in seen}) > 1:
        phrase = f"is a {seen[0]['is']} whose length changes between calls"
        yield from varying("list-length", phrase, [each["length"] for each in seen])
    else:
        for index, items in enumerate(zip(*(each["items"] for each in seen), strict=True)):
            label = repr(items[0]["name"]) if seen[0]["is"] == "dict" else index
            yield from _changes(f"{name}[{label}]", list(items))


def input_signature(traces: list[Trace]) -> str | None:
    """Returns code for a signature that fits all traces, unless a flag would become a tensor."""
    found = specs(traces, {}, is_batch_free=False)
    return None if found is None else f"[{', '.join(found)}]"


def specs(
    traces: list[Trace], dtypes: Mapping[str, str | None], is_batch_free: bool
) -> list[str] | None:
    """Returns the spec of each argument. `dtypes` may give that of a Python number, by name."""
    arguments = _by_name(traces)
    counts = {len(seen) for seen in arguments.values()}
    keywords = sum(any(each.get("keyword") for each in seen) for seen in arguments.values())
    found = {name: _spec(seen) for name, seen in arguments.items()}
    if len(counts) != 1 or keywords or None in found.values():
        return None
    for name, seen in arguments.items():
        if dtypes.get(name):
            found[name] = f"tf.TensorSpec([], tf.{dtypes[name]})"
        elif is_batch_free and seen[0]["is"] == "tensor":
            found[name] = re.sub(r"\(\[\d+", "([None", str(found[name]))
    return list(map(str, found.values()))


def varying_axes(traces: list[Trace]) -> set[int]:
    """Returns the axes along which any argument's size changes, counted from both ends."""
    found: set[int] = set()
    for shape in re.findall(
        r"\(\[(.*?)\]", "".join(str(_spec(e)) for e in _by_name(traces).values())
    ):
        sizes = shape.split(", ")
        found |= {
            n - back for n, size in enumerate(sizes) if size == "None" for back in (0, len(sizes))
        }
    return found


def _spec(seen: list[Argument]) -> str | None:
    kinds = {each["is"] for each in seen}
    if kinds == {"tensor"}:
        return _tensor_spec(seen)
    if kinds == {"value"}:
        dtypes = {_PYTHON_DTYPES.get(each["type"]) for each in seen}
        varies = len({each.get("identity", each.get("value")) for each in seen}) > 1
        dtype, *others = {"float32"} if dtypes == {"float32", "int32"} else dtypes
        return f"tf.TensorSpec([], tf.{dtype})" if dtype and varies and not others else None
    lengths = {(each.get("length"), len(each.get("items", ()))) for each in seen}
    length, described = lengths.pop()
    if len(kinds) > 1 or lengths or length != described:
        return None
    kind = kinds.pop()
    columns = [list(items) for items in zip(*(each["items"] for each in seen), strict=True)]
    specs = [_spec(column) for column in columns]
    if None in specs:
        return None
    if kind == "dict":
        keys = [column[0]["name"] for column in columns]
        pairs = ", ".join(f"{key!r}: {spec}" for key, spec in zip(keys, specs, strict=True))
        return None if "?" in keys else f"{{{pairs}}}"
    if kind == "tuple":
        return f"({', '.join(map(str, specs))}{',' if length == 1 else ''})"
    if length > 1 and len(set(specs)) == 1:
        return f"[{specs[0]}] * {length}"
    return f"[{', '.join(map(str, specs))}]"


def _tensor_spec(seen: list[Argument]) -> str | None:
    dtypes = {each["dtype"] for each in seen}
    dtype = dtypes.pop()
    if dtypes or not re.fullmatch(r"bool|string|(u?int|b?float|complex)\d+", dtype):
        return None
    shapes = [each["shape"] for each in seen]
    if None in shapes or len(set(map(len, shapes))) > 1:
        return f"tf.TensorSpec(None, tf.{dtype})"
    merged = [sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes, strict=True)]
    return f"tf.TensorSpec({merged}, tf.{dtype})"
