"""Charges the arrays, buffers, tensors and variables that a census reaches to their paths."""

from . import sizes
from .anatomy import ARRAY, BUFFER, TENSOR
from .nodes import Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .things import Acquaintances, Thing


class Leaves:
    def __init__(self, known: "Acquaintances", seen: "set[int]", has_gpu: bool) -> None:
        """`seen` has the ids that are already counted, and is shared with the walk."""
        self._known, self._seen, self._has_gpu = known, seen, has_gpu

    def add_buffer(self, thing: "Thing", node: Node, weight: float) -> None:
        sharers = thing.references - 2  # a second reference is most often the loop's variable
        size, example = None, thing
        if thing.anatomy.kind == ARRAY:
            shown, own, is_view = sizes.array_sizes(thing)
            owner = sizes.buffer_owner(self._known, thing) if is_view else thing
            size = max(shown, own)
            if owner is not thing:
                node.bytes += own * weight
                thing, sharers = owner, max(sharers, owner.references)
                size = self._buffer_bytes(thing, node)
                node.views = node.views or 2 * shown < size
        if thing.id in self._seen:
            return
        self._seen.add(thing.id)
        # A sampled item stands for `weight` others, unless those share this very buffer.
        weight = max(1.0, weight / max(1, sharers))
        size = self._buffer_bytes(thing, node) if size is None else size
        if thing.anatomy.builtin is bytearray and not node.watched:
            node.watched.append(thing.handle.then(bytearray.__len__))
        is_tensor = thing.anatomy.kind == TENSOR
        pool = sizes.pool_of(thing) if is_tensor and self._has_gpu else None
        if is_tensor and size:
            values = size - sizes.TENSOR_OVERHEAD_BYTES
            node.tensors.add(values, weight, pool, lambda: sizes.summary(self._known, thing))
        if example.anatomy.kind != BUFFER:
            node.example = example
        if pool is None:
            node.largest_array = max(node.largest_array, size)
        node.bytes += size * weight
        node.payload += size * weight

    @staticmethod
    def _buffer_bytes(thing: "Thing", node: Node) -> int:
        kind = thing.anatomy.kind
        if kind == BUFFER:
            return sizes.own_bytes(thing)
        if kind == ARRAY:
            return max(sizes.array_sizes(thing)[:2])
        size = sizes.eager_tensor_bytes(thing) if kind == TENSOR else None
        if size is None:  # a mapping, of which only the touched pages count, or a string tensor
            node.native = thing.anatomy.name
        return size or 0

    def add_variable(self, variable: "Thing", node: Node, weight: float) -> None:
        size = sizes.own_bytes(variable)
        pool = sizes.pool_of_variable(self._known, variable) if self._has_gpu else None
        node.bytes += size * weight
        node.tensors.add(size, weight, pool, lambda: sizes.variable_summary(variable))
