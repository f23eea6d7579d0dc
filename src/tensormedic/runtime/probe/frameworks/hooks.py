"""Installs the hooks of `hook_table`, and counts what they hear."""

import sys
from _weakref import ref

from .. import frames, taps, usercode
from ..counters import Counters
from ..heap.generators import Generators
from . import framework
from .hook_table import DATASETS, DEVICE_LIB, HOOKED_MODULES, HOOKS
from .lifetimes import Lifetimes, is_alive_as
from .tensorflow.datasets import Datasets
from .tensorflow.exhaustion import Exhaustion
from .tensorflow.function_traces import Traces
from .tensorflow.gpu_meter import GpuMeter
from .tensorflow.gpu_start import GpuStart
from .tensorflow.long_traces import LongTraces
from .tensorflow.sparse_batches import SparseBatches
from .tensorflow.weights import Weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable

    from ...shared.wire import Journal


# tf.keras 2.0 to 2.3 builds every model in this one FuncGraph, which lives as a 1.x graph does.
_SHARED_FUNCTION_GRAPH = "keras_graph"
_MAX_HIDDEN_ROOTS = 32
_MANY_TAPE_USES = 20


class Activity:
    """What the framework is doing in this process. The listeners run on the user's threads."""

    def __init__(self, journal: "Journal") -> None:
        self.counters = Counters(journal)
        self.lifetimes = Lifetimes(self.counters)
        self.hidden_roots: "dict[int, ref[Any]]" = {}
        self.generators = Generators()
        self.on_framework_thread: "Callable[[], None] | None" = None
        self.gpu = GpuMeter(journal)
        self.gpu_start = GpuStart(journal)
        self.exhaustion = Exhaustion(journal, self.gpu)
        self._tape: "tuple[ref[Any] | None, int]" = (None, 0)
        self._traces = Traces(journal, self.counters, self.lifetimes)
        self.datasets = Datasets(journal, self.counters)
        self.weights = Weights(self.counters)
        self._long_traces = LongTraces(self.counters, self.lifetimes)
        self._sparse_batches = SparseBatches(self.counters)

    def graph_created(self, graph: object, caller: "FrameType") -> None:
        self.opened(graph, caller, "graph")
        self._long_traces.graph_created(graph)
        self._traces.graph_created(graph, caller)

    def op_created(self, graph: "Any", caller: "FrameType") -> None:
        if not graph.building_function or getattr(graph, "name", "") == _SHARED_FUNCTION_GRAPH:
            self.lifetimes.count(graph, "ops:" + self.counters.site(caller))
        else:
            self._long_traces.op_created(graph, caller)

    def op_created_before_1_14(self, graph: object, caller: "FrameType") -> None:
        if not hasattr(type(graph), "_create_op_internal"):
            self.op_created(graph, caller)

    def opened(self, owner: object, caller: "FrameType", kind: str) -> None:
        self.lifetimes.owner_created(owner, kind, caller)

    def closed(self, owner: object, caller: "FrameType") -> None:
        self.lifetimes.owner_closed(owner)

    def called(self, instance: object, caller: "FrameType", call: str) -> None:
        self.counters.add("calls:" + call + self.counters.site(caller))

    def called_eagerly(self, instance: object, caller: "FrameType", call: str) -> None:
        context = framework.eager_context()
        if context is not None and context.executing_eagerly():
            self.called(instance, caller, call)

    def sparse_described(self, description: object, caller: "FrameType") -> None:
        self._sparse_batches.described(caller)

    def fetches_listed(self, handler: object, caller: "FrameType") -> None:
        self._sparse_batches.fetched(handler)

    def model_created(self, model: object, caller: "FrameType") -> None:
        self.lifetimes.model_created(model, caller)

    def dataset_created(self, dataset: object, caller: "FrameType") -> None:
        self.datasets.created(dataset, caller)

    def variable_created(self, variable: object, caller: "FrameType") -> None:
        self.weights.variable_created(variable, caller)

    def layer_created(self, layer: object, caller: "FrameType") -> None:
        self.weights.layer_created(layer, caller)

    def weight_added(self, layer: object, caller: "FrameType") -> None:
        self.weights.weight_added(layer, caller)

    def code_converted(self, factory: "Any", caller: "FrameType") -> None:
        usercode.adopt_generated(factory.source_map)

    def session_created(self, session: object, caller: "FrameType") -> None:
        self.opened(session, caller, "session")
        self.gpu_start.session_created(caller)

    def context_started(self, context: "Any", caller: "FrameType") -> None:
        self.gpu_start.configured("eager", context.config, caller)
        self.gpu.context_started(context)

    def devices_listed(self, module: object, caller: "FrameType") -> None:
        config = frames.own_variables(caller).get("session_config")
        self.gpu_start.configured("listing", config, caller)

    def growth_set(self, context: object, caller: "FrameType") -> None:
        self.gpu_start.growth_set(caller)

    def error_made(self, error: BaseException, caller: "FrameType") -> None:
        self.counters.write_changes()
        self.exhaustion.error_made(error, caller)

    def _step(self, key: str) -> None:
        self.counters.step(key)
        if self.gpu.readings_wanted > 0:
            self.gpu.read_at_step()

    def session_ran(self, session: object, caller: "FrameType") -> None:
        self.gpu.session_ran(session)
        self._step("step:session:%d" % caller.f_lineno)

    def function_called(self, function: object, caller: "FrameType") -> None:
        self._step("step:function:" + vars(function).get("_name", ""))

    def gradient_taken(self, tape: object, caller: "FrameType") -> None:
        self._step("step:gradient:%d" % caller.f_lineno)
        last, uses = self._tape
        uses = uses + 1 if last is not None and is_alive_as(last, tape) else 1
        self._tape = ref(tape), uses
        if uses >= _MANY_TAPE_USES:
            self.counters.set("tape-uses:" + self.counters.site(caller), uses)

    def trained_on_batch(self, model: object, caller: "FrameType") -> None:
        self._step("step:train_on_batch")

    def fit_batch_began(self, callbacks: object, caller: "FrameType") -> None:
        self._step("step:fit")

    def batch_began_or_ended(self, callbacks: object, caller: "FrameType") -> None:
        self._step("step:batch-hook")

    def epoch_ended(self, callbacks: object, caller: "FrameType") -> None:
        self.counters.add("epochs")

    def python_op_ran(self, registry: object, caller: "FrameType") -> None:
        self.counters.add("python-ops")
        self.hide_out(registry, caller)
        if self.on_framework_thread is not None:
            self.on_framework_thread()

    def hide_out(self, holder: object, caller: "FrameType") -> None:
        """Remembers, weakly, a framework object that may be the only way to the user's loader."""
        known = self.hidden_roots.get(id(holder))
        if known is None or not is_alive_as(known, holder):
            if len(self.hidden_roots) >= _MAX_HIDDEN_ROOTS:
                self.hidden_roots.pop(next(iter(self.hidden_roots)), None)
            self.hidden_roots[id(holder)] = ref(holder)


class Hooks:
    """Installs the taps. `activity` is replaced in a forked child, and the taps follow it."""

    def __init__(self, activity: Activity, only: "str | None" = None) -> None:
        self.activity = activity
        self._only = only
        self.installed: "set[str]" = set()
        self.watcher = taps.ImportWatcher(
            lambda name: framework.short_name(name) in HOOKED_MODULES, self._module_loaded
        )
        self._tapped: "dict[tuple[type, str], taps.Tap]" = {}
        sys.meta_path.insert(0, self.watcher)
        for name, module in list(sys.modules.items()):  # none, unless we start in mid-run
            if framework.short_name(name) in HOOKED_MODULES:
                self._module_loaded(name, usercode.namespace(module))
        if only is None and framework.is_running(framework.eager_context()):
            activity.gpu.context_started(framework.eager_context())

    def remove(self) -> None:
        sys.meta_path[:] = [each for each in sys.meta_path if each is not self.watcher]
        taps.unwatch_listing(framework.names_in(DEVICE_LIB))
        while self._tapped:
            (cls, method), tap = self._tapped.popitem()
            taps.remove(cls, method, tap)

    def _tap(self, cls: object, method: str, event: str) -> None:
        """Taps a method once, though several modules may offer its class."""
        if not isinstance(cls, type) or (cls, method) in self._tapped:
            return
        is_wanted = self._only in (None, event)
        tap = taps.install(cls, method, self._listener(event)) if is_wanted else None
        if tap is not None:
            self._tapped[cls, method] = tap
            self.installed.add(event)

    def _module_loaded(self, module: str, names: "dict[str, Any]") -> None:
        short_name = framework.short_name(module)
        for modules, class_path, method, event in HOOKS:
            if short_name in modules:
                outer, _, inner = class_path.partition(".")
                cls = getattr(names.get(outer), inner, None) if inner else names.get(outer)
                self._tap(cls, method, event)
        if short_name == DEVICE_LIB and self._only is None:
            taps.watch_listing(names, self._listener("devices_listed"))
        if short_name in DATASETS and "DatasetV2" not in names:
            self._tap_early_datasets(names)

    def _tap_early_datasets(self, names: "dict[str, Any]") -> None:
        """Taps the making of iterators, since before 1.13 a stage sets its fields last."""
        for cls in list(names.values()):
            self._tap(cls, "make_dataset_resource", "dataset_created")
            self._tap(cls, "_as_variant_tensor", "dataset_created")

    def _listener(self, event: str) -> "taps.Listener":
        name, *given = event.split(":")
        method = getattr(type(self.activity), name)
        return lambda instance, caller: method(self.activity, instance, caller, *given)
