"""Records tf.data buffers where they are built, since they fill on the line that iterates."""

import sys
from itertools import takewhile

from ....shared.terms import ENDLESS, tensor_bytes
from ... import frames, usercode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from ....shared.wire import Journal
    from ...counters import Counters

_BUFFERS = {"Cache": "cache", "Shuffle": "shuffle", "Prefetch": "prefetch"}
_BATCHES = ("Batch", "ParallelBatch", "PaddedBatch")
_KEEP_COUNT = frozenset(
    ["Map", "ParallelMap", "Options", "Adapter", "AssertCardinality", *_BUFFERS]
)
_MAX_RECORDS_PER_SITE = 3
_MAX_STAGES = 100


class Datasets:
    def __init__(self, journal: "Journal", counters: "Counters") -> None:
        self._journal = journal
        self._counters = counters
        self._sites: "dict[int, str]" = {}
        self.last_batch: "tuple[int | None, str] | None" = None  # the user's: its size and site

    def created(self, dataset: object, caller: "FrameType") -> None:
        """Notes a new stage. Call it as the constructor ends, when the stage's fields are set."""
        stage = _stage(dataset)
        if stage in _BATCHES:
            self._batched(dataset, caller)
        elif stage in _BUFFERS:
            site = self._counters.site(caller)
            built = self._counters.add("buffers-built:" + _BUFFERS[stage] + site)
            if built <= _MAX_RECORDS_PER_SITE:
                self._buffer(dataset, _BUFFERS[stage], site, caller)

    def _buffer(self, dataset: object, stage: str, site: str, caller: "FrameType") -> None:
        if stage == "cache":
            if _constant(dataset, "_filename") != b"":
                return  # cached on disk
            size = None
        else:
            size = _constant(dataset, "_buffer_size")
            if stage == "prefetch" and (size is None or size < 0):
                return  # AUTOTUNE keeps to a budget of its own
        if len(self._sites) < _MAX_STAGES:
            self._sites[id(dataset)] = site
        source = _input(dataset)
        self._journal.add(
            "buffer",
            stage=stage,
            site=site,
            by_user=_called_by_user(caller),
            size=size if size is None or size >= 0 else None,
            input_count=count_of(source),
            element_bytes=_element_bytes(source),
            upstream=[_stage(each) for each in _chain(source)],
        )

    def _batched(self, dataset: object, caller: "FrameType") -> None:
        size = _constant(dataset, "_batch_size")
        if _called_by_user(caller):
            self.last_batch = size, self._counters.site(caller)
        for each in _chain(_input(dataset)):
            if id(each) in self._sites and _stage(each) in _BUFFERS:
                site, stage = self._sites[id(each)], _BUFFERS[_stage(each)]
                self._journal.add("batched", site=site, stage=stage, size=size)


def _called_by_user(frame: "FrameType") -> bool:
    """Returns whether the user built the stage, and not Keras around an array or a generator."""
    for each in reversed(frames.outermost_first(frame)):
        owner = usercode.owner(each.f_code.co_filename)
        if not owner or "keras" in each.f_code.co_filename:
            return not owner
    return False


def _stage(dataset: object) -> str:
    name = type(dataset).__name__.strip("_")
    return "Adapter" if name.endswith("Adapter") else name.partition("Dataset")[0]


def _input(dataset: object) -> object:
    fields = vars(dataset)
    return fields.get("_input_dataset", fields.get("_dataset"))


def _chain(dataset: object) -> "list[object]":
    stages: "list[object]" = []
    while dataset is not None and len(stages) < _MAX_STAGES:
        stages.append(dataset)
        dataset = _input(dataset)
    return stages


def stages_since_unbatch(dataset: object) -> "list[object]":
    return list(takewhile(lambda each: _stage(each) != "Unbatch", _chain(dataset)))


def _constant(dataset: object, field: str) -> "Any":
    """Returns the value of a scalar setting, without adding or running an op."""
    value: "Any" = vars(dataset).get(field)
    if value is not None and type(value) is not int:
        value = sys.modules["tensorflow.python.framework.tensor_util"].constant_value(value)
    return value.item() if hasattr(value, "item") else value


def count_of(dataset: object) -> "int | None":
    """Returns how many elements a dataset gives at most: a number, ENDLESS, or None if unknown."""
    count = None
    for each in reversed(_chain(dataset)):
        count = _count_after(each, count)
    return count


def _count_after(dataset: object, count: "int | None") -> "int | None":
    stage, fields = _stage(dataset), vars(dataset)
    if stage in _KEEP_COUNT or stage in ("Filter", "Skip"):
        return count
    if stage == "TensorSlice":
        length = _dimensions(fields["_tensors"][0].shape)
        return length[0] if length else None
    if stage == "Tensor":
        return 1
    if stage == "Range":
        ends = [_constant(dataset, name) for name in ("_start", "_stop", "_step")]
        return None if None in ends else max(0, -((ends[0] - ends[1]) // ends[2]))
    if stage == "Zip":
        parts = [count_of(part) for part in _leaves(fields.get("_datasets"))]
        finite = [part for part in parts if part is not None and part != ENDLESS]
        return min(finite) if finite else (None if None in parts else ENDLESS)
    if stage in ("Repeat", "Take"):
        times: "int | None" = _constant(dataset, "_count")
        return _repeat(count, times) if stage == "Repeat" else _take(count, times)
    if count == ENDLESS or stage == "Random":
        return ENDLESS
    if stage in _BATCHES and count is not None:
        size = _constant(dataset, "_batch_size")
        return -(-count // size) if size else None
    return None


def _repeat(count: "int | None", times: "int | None") -> "int | None":
    if count == ENDLESS or (times is not None and times < 0):
        return ENDLESS
    return None if count is None or times is None else count * times


def _take(count: "int | None", limit: "int | None") -> "int | None":
    if limit is None or limit < 0:
        return None if limit is None else count
    return limit if count is None or count == ENDLESS else min(count, limit)


def _leaves(nest: object) -> "list[Any]":
    if isinstance(nest, dict):
        nest = list(nest.values())
    if isinstance(nest, (list, tuple)):
        return [leaf for part in nest for leaf in _leaves(part)]
    return [nest]


def _dimensions(shape: "Any") -> "list[int | None] | None":
    return None if shape.ndims is None else list(shape.as_list())


def _element_bytes(dataset: "Any") -> "int | None":
    if hasattr(type(dataset), "element_spec"):
        specs = _leaves(dataset.element_spec)
        if any(type(spec).__name__ != "TensorSpec" for spec in specs):
            return None
        parts = [(spec.shape, spec.dtype) for spec in specs]
    else:
        parts = list(zip(_leaves(dataset.output_shapes), _leaves(dataset.output_types)))
    total = 0
    for shape, dtype in parts:
        size = tensor_bytes(_dimensions(shape), dtype.name)
        if size is None:
            return None
        total += size
    return total
