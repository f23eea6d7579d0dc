"""One census: walks down from the user's variables and totals the bytes under each path.

Large containers are sampled, so the cost depends on the shape of the heap and not on its size.
"""

import sys
from _collections import deque  # type: ignore[import-not-found]
from itertools import chain
from time import perf_counter, sleep

from . import anatomy, sizes
from .anatomy import ARRAY, BUFFER, CACHE, CONTAINER, IGNORED, PROXY, SCALAR, SCOPE, SEALED, TENSOR
from .nodes import Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .anatomy import Anatomy

_MAX_OBJECTS, _MAX_LIBRARY_OBJECTS = 30000, 8000
_MAX_SECONDS = 0.7
# Each op gives up the GIL, so a walk that kept asking for it would stop an eager loop until done.
_WORK_S, _REST_S = 0.004, 0.003
_MAX_PATH_DEPTH = 12
_MAX_LIBRARY_DEPTH = 7
_SAMPLE, _NESTED_SAMPLE = 48, 6
_MAX_NAMED_KEYS = 24
_MAX_WATCHED = 64
# The references that the walk itself may hold as it reads a count.
_OWN_REFERENCES = 4
_BOUND_WORDS = ("max", "capacity", "size", "limit", "keep", "window")
_MAX_SETTINGS = 60
_MAX_SLOTS = 200000


def _is_bound_name(name: str) -> bool:
    return any(word in name.lower() for word in _BOUND_WORDS)


def _has_gaps(items: "list[Any]") -> bool:
    return any(item is None for item in items)


class Walk:
    """Holds references to the user's objects, so it must be dropped as soon as it is read."""

    def __init__(self, has_gpu: bool = False, rests: bool = False) -> None:
        self._has_gpu = has_gpu
        self.nodes: "list[Node]" = []
        self.loader_classes: "list[type]" = []
        self.complete = True
        self.settings: "dict[str, int | None]" = {}  # None where one name has several values
        self._roots: "dict[str, Node]" = {}
        self._anatomies: "dict[int, Anatomy]" = {}
        self._seen: "set[int]" = set()
        self._queue: "Any" = deque()
        self._library_queue: "Any" = deque()
        self._visits = 0
        self._deadline = perf_counter() + _MAX_SECONDS
        self._next_rest = perf_counter() + _WORK_S if rests else float("inf")

    def add_variables(self, prefix: str, variables: "list[tuple[str, Any]]") -> None:
        """Walks from named roots. Whatever is walked first gives an object its path."""
        self._enqueue_variables(prefix, variables)
        self._drain(self._queue)

    def add_library_objects(self, things: "list[Any]") -> None:
        """Searches a library's objects for the user's, such as callbacks and loaders."""
        self._queue.extend((thing, None, 1.0, 1) for thing in things)
        self._drain(self._queue)

    def finish(self) -> None:
        """Opens library objects with what is left of the budget, then totals the tree."""
        self._queue = self._library_queue
        # Keras 2's objects lead on and on, and what the user put on them comes early.
        self._visits = max(self._visits, _MAX_OBJECTS - _MAX_LIBRARY_OBJECTS)
        self._drain(self._queue)
        for node in reversed(self.nodes):
            node.gpu_bytes += node.tensors.gpu_bytes
            parent = node.parent
            if parent is not None:
                parent.bytes += node.bytes
                parent.gpu_bytes += node.gpu_bytes
                parent.payload += node.payload
                parent.native = parent.native or node.native
                parent.models = parent.models or node.models
                parent.views = parent.views or node.views

    def release(self) -> None:
        """Lets go of the user's objects. The tree is cyclic, and would keep them for long."""
        for node in self.nodes:
            node.children, node.watched, node.item = {}, [], None

    def _enqueue_variables(self, prefix: str, variables: "list[tuple[str, Any]]") -> None:
        self._note_settings(variables)
        for name, value in variables:
            found = self._anatomy(type(value))
            if found.kind > SCALAR and type(name) is str:
                path = "<%s>" % found.name if name == "self" and found.by_user else prefix + name
                self._offer(value, self._root(path), 1.0, 0)

    def _note_settings(self, named: "list[tuple[Any, Any]]") -> None:
        """Notes whole numbers that are named like a bound, wherever the program keeps them."""
        for label, value in named:
            if type(value) is int and type(label) is str and _is_bound_name(label):
                name = label.rpartition(".")[2]
                if len(self.settings) < _MAX_SETTINGS or name in self.settings:
                    self.settings[name] = value if self.settings.get(name, value) == value else None

    def _drain(self, queue: "Any") -> None:
        while queue:
            self._visits += 1
            now = perf_counter()
            if now > self._next_rest:
                sleep(_REST_S)
                self._next_rest = perf_counter() + _WORK_S
            if self._visits > _MAX_OBJECTS or now > self._deadline:
                # What is left of the libraries' own objects is no gap in the user's.
                self.complete = self.complete and queue is self._library_queue
                queue.clear()
                return
            try:
                self._visit(*queue.popleft())
            except Exception:  # another thread resized it, or it is only half built
                continue

    def _anatomy(self, cls: type) -> "Anatomy":
        found = self._anatomies.get(id(cls))
        if found is None:
            found = self._anatomies[id(cls)] = anatomy.Anatomy(cls)
            if found.by_user:
                self.loader_classes.append(cls)
        return found

    def _root(self, path: str) -> Node:
        if path not in self._roots:
            self._roots[path] = Node(path, None, False)
            self.nodes.append(self._roots[path])
        return self._roots[path]

    def _child(self, node: Node, label: str, in_library: bool) -> Node:
        child = node.children.get(label)
        if child is None:
            if node.depth >= _MAX_PATH_DEPTH:
                return node
            child = Node(node.path + label, node, in_library or node.in_library)
            node.children[label] = child
            self.nodes.append(child)
        return child

    def _offer(
        self, thing: "Any", node: "Node | None", weight: float, hops: int, references: int = 0
    ) -> None:
        """Sizes a leaf at once, so that the walk never keeps a tensor alive; queues the rest."""
        found = self._anatomy(type(thing))
        if found.kind == PROXY:
            self._queue.append((found.unwrap(thing), node, weight, hops))
        elif found.kind > TENSOR:
            self._queue.append((thing, node, weight, hops))
        elif node is not None and found.kind != IGNORED:
            if found.kind == SCALAR:
                node.bytes += found.sizer(thing) * weight
            else:
                node.type = node.type or found.name
                self._add_buffer(thing, found, node, weight, references - _OWN_REFERENCES)

    def _add_buffer(
        self, thing: "Any", found: "Anatomy", node: Node, weight: float, sharers: int
    ) -> None:
        if found.kind == ARRAY:
            owner = anatomy.buffer_owner(thing, found.base)
            if owner is not thing:
                node.bytes += found.sizer(thing) * weight
                sharers = max(sharers, sys.getrefcount(owner) - 2)
                shown = found.base.nbytes.__get__(thing)
                thing, found = owner, self._anatomy(type(owner))
                node.views = node.views or 2 * shown < self._buffer_bytes(thing, found, node)
        if id(thing) not in self._seen:
            self._seen.add(id(thing))
            # A sampled item stands for `weight` others, unless those share this very buffer.
            weight = max(1.0, weight / max(1, sharers))
            size = self._buffer_bytes(thing, found, node)
            on_gpu = found.kind == TENSOR and self._has_gpu and sizes.is_on_gpu(thing)
            if found.kind == TENSOR and size:
                values = size - sizes.TENSOR_OVERHEAD_BYTES
                node.tensors.add(values, weight, on_gpu, lambda: sizes.summary(thing))
            if not on_gpu:
                node.largest_array = max(node.largest_array, size)
            node.bytes += size * weight
            node.payload += size * weight

    @staticmethod
    def _buffer_bytes(thing: "Any", found: "Anatomy", node: Node) -> int:
        if found.kind == BUFFER:
            return found.sizer(thing)
        if found.kind == ARRAY:
            return max(int(found.base.nbytes.__get__(thing)), found.sizer(thing))
        size = sizes.eager_tensor_bytes(thing) if found.kind == TENSOR else None
        if size is None:  # a mapping, of which only the touched pages count, or a string tensor
            node.native = found.name
        return size or 0

    def _visit(self, thing: "Any", node: "Node | None", weight: float, hops: int) -> None:
        found = self._anatomy(type(thing))
        if id(thing) in self._seen or found.kind <= TENSOR:
            return
        if node is None and found.by_user and found.kind != SCOPE:
            node = self._root("<%s>" % found.name)
        if found.by_user:
            hops = 0
        elif hops > _MAX_LIBRARY_DEPTH:
            return
        if node is not None:
            node.type = node.type or found.name
            node.native = node.native or (found.name if found.native else "")
            node.models = node.models or found.model
            if found.native and self._queue is not self._library_queue:
                self._library_queue.append((thing, node, weight, hops))
                return
        elif found.model or found.variable:
            return  # the user's own name for it comes later, if there is one
        if node is not None or found.kind != CONTAINER:
            self._seen.add(id(thing))

        if found.kind == SCOPE:
            self._visit_scope(thing, node, weight, hops)
        elif found.kind == PROXY:
            self._offer(thing, node, weight, hops)
        elif found.kind == CACHE:
            self._visit_cache(thing, node)
        elif found.kind == CONTAINER:
            self._visit_container(thing, found, node, weight, hops)
        elif found.kind == SEALED:
            self._visit_sealed(thing, found)
        else:
            self._visit_object(thing, found, node, weight, hops)

    def _visit_sealed(self, thing: object, found: "Anatomy") -> None:
        """Follows a tf.function's Python function, which may be the only way to a closure."""
        function = found.fields(thing).get("_python_function")
        if function is not None:
            self._offer(function, None, 1.0, 1)

    def _visit_scope(self, thing: "Any", node: "Node | None", weight: float, hops: int) -> None:
        """Makes each of the user's scopes a root, so that a path reads as the source does."""
        prefix, by_user, variables = anatomy.scope_variables(thing)
        if node is not None and node.path.endswith("[*]") and node.is_one_of_many:
            # One of many closures or generators in a container, which is then the holder.
            edges = [("." + name.rpartition(".")[2], value) for name, value in variables]
            self._follow(edges, node, weight, hops + (not by_user))
        elif by_user:
            self._enqueue_variables(prefix, variables)
        else:
            self._follow(variables, None, 1.0, hops + 1)

    def _visit_cache(self, cache: "Any", node: "Node | None") -> None:
        node = node or self._root(str(vars(cache).get("__qualname__", "lru_cache")))
        node.length, node.bound, parts = anatomy.cache_parts(cache)
        node.type = "lru_cache"
        node.watched.append((lambda each: type(each).cache_info(each).currsize, cache))
        if node.bound is not None:
            sampled = anatomy.sample(parts, list, _SAMPLE)
            self._follow_items(len(parts), sampled, node, 1.0, 0, False)
            return
        for table in [part for part in parts if type(part) is dict]:
            pairs = anatomy.sample(table, dict, _SAMPLE)
            node.item = pairs[-1][1] if pairs else None
            self._follow_items(len(table), pairs, node, 1.0, 0, True)

    def _visit_container(
        self, container: "Any", found: "Anatomy", node: "Node | None", weight: float, hops: int
    ) -> None:
        base = found.base
        if anatomy.is_globals(container):
            return
        items = anatomy.sample(container, base, _SAMPLE if weight == 1 else _NESTED_SAMPLE)
        length = base.__len__(container)
        if node is None:
            values = [item[1] for item in items] if base is dict else items
            self._follow([("", value) for value in values], None, 1.0, hops + 1)
            return
        node.bytes += found.sizer(container) * weight
        node.length = (node.length or 0) + length * weight
        if base is list and weight == 1 and _SAMPLE < length <= _MAX_SLOTS and _has_gaps(items):
            # Made as [None] * n: it gains items by filling its slots.
            filled = [item for item in list.__iter__(container) if item is not None]
            node.slots, node.length = length, node.length - length + len(filled)
            length, items = len(filled), anatomy.sample(filled, list, _SAMPLE)
            del filled
        if base is deque:
            node.bound = deque.maxlen.__get__(container) or node.bound
        if base is not tuple and len(node.watched) < _MAX_WATCHED:
            node.watched.append((base.__len__, container))
        if found.by_user:
            self._follow(found.attributes(container), node, weight, hops)
        if not items:
            return
        values = [item[1] for item in items] if base is dict else items
        node.item = next((each for each in reversed(values) if each is not None), None)
        if base is dict and length <= _MAX_NAMED_KEYS:
            labels = [sizes.key_label(key) for key, _ in items]
            if all(labels):
                self._note_settings(items)
                edges = [("[%r]" % label, item[1]) for label, item in zip(labels, items)]
                self._follow(edges, node, weight, hops)
                return
        self._follow_items(length, items, node, weight, hops, pairs=base is dict)

    def _follow_items(
        self, length: int, items: "list[Any]", node: Node, weight: float, hops: int, pairs: bool
    ) -> None:
        child = self._child(node, "[*]", False)
        child.is_one_of_many = child.is_one_of_many or length > _MAX_NAMED_KEYS
        weight *= length / max(1, len(items))
        for part in chain.from_iterable(items) if pairs else items:
            self._offer(part, child, weight, hops, sys.getrefcount(part) - 1)

    def _visit_object(
        self, thing: "Any", found: "Anatomy", node: "Node | None", weight: float, hops: int
    ) -> None:
        edges = found.attributes(thing)
        if node is not None:
            node.bytes += (found.own_bytes(thing) + 16 * len(edges)) * weight
            if found.stream is not None:
                node.watched.append((found.stream.tell, thing))
            node.limits = node.limits or {
                label[1:]: value
                for label, value in edges
                if type(value) is int and _is_bound_name(label)
            }
            if not node.in_library:
                self._note_settings(edges)
        if found.variable:
            if node is not None:
                fields = found.fields(thing)
                on_gpu = self._has_gpu and sizes.is_variable_on_gpu(fields)
                size = found.own_bytes(thing)
                node.tensors.add(size, weight, on_gpu, lambda: sizes.variable_summary(fields))
            return
        if found.opens_in_c:
            edges += found.hidden_parts(thing)
        if found.by_user:
            self._queue.append((type(thing), None, 1.0, 0))
            # A linked list would have a path as long as itself; keep it under one, with a length.
            links = [value for _, value in edges if type(value) is type(thing)]
            if node is not None and links and not node.path.endswith("[*]"):
                node.length = (node.length or 0) + weight
                self._queue.extend((link, node, weight, hops) for link in links)
                edges = [edge for edge in edges if type(edge[1]) is not type(thing)]
        # The standard library's holders (a Queue, a traceback) are as good as the user's own.
        self._follow(edges, node, weight, hops + (found.owner not in ("", "python") or not node))

    def _follow(
        self, edges: "list[tuple[str, Any]]", node: "Node | None", weight: float, hops: int
    ) -> None:
        for label, value in edges:
            kind = self._anatomy(type(value)).kind
            if kind == IGNORED or id(value) in self._seen:
                continue
            child = node
            if node is not None and label and kind != SCALAR:
                child = self._child(node, label, hops > 0 and label.startswith("._"))
            self._offer(value, child, weight, hops, sys.getrefcount(value) - 1)
