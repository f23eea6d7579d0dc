"""Picks from a walk the variables that hold most, each under its most exact name."""

from . import pages, sizes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from .nodes import Node
    from .walk import Walk

_SMALLEST_BYTES = 1024 * 1024
_MOST = 16


def variables(walk: "Walk") -> "list[dict[str, object]]":
    found = [each for node in walk.nodes if node.parent is None for each in _named(node)]
    found.sort(key=lambda node: -node.bytes)
    return [_describe(walk, node) for node in found[:_MOST]]


def _named(node: "Node") -> "Iterator[Node]":
    """Yields `data['x']` and `data['y']` for a dict of arrays, but a list or a DataFrame whole."""
    children = [each for each in node.children.values() if each.bytes >= _SMALLEST_BYTES]
    if children and not any(each.in_library or each.path.endswith("[*]") for each in children):
        for child in children:
            yield from _named(child)
    elif node.bytes >= _SMALLEST_BYTES:
        yield node


def _below(node: "Node") -> "Iterator[Node]":
    yield node
    for child in node.children.values():
        yield from _below(child)


def _describe(walk: "Walk", node: "Node") -> "dict[str, object]":
    family = list(_below(node))
    pools: "dict[str, int]" = {}
    for pool, size in (pair for each in family for pair in each.tensors.by_pool.items()):
        pools[str(pool)] = pools.get(str(pool), 0) + int(size)
    arrays = [each for each in family if each.example is not None]
    example = max(arrays, key=lambda each: each.bytes).example if arrays else None
    is_one_array = example is not None and example is node.example
    written = pages.written_share(example) if example and is_one_array else 1.0
    return {
        "path": node.path,
        "bytes": int((node.bytes - node.gpu_bytes) * written),
        "pools": pools,
        "type": node.type,
        "length": None if node.length is None else round(node.length),
        "layout": sizes.layout(example) if example is not None else None,
    }
