"""Every place where the probe listens to TensorFlow and Keras.

Hooks are chosen by what a module defines, never by its version. One that does not fit is skipped.
"""

import sys
from _weakref import ref

from .. import frames, taps, usercode
from ..counters import Counters
from ..heap.generators import Generators
from . import framework
from .lifetimes import Lifetimes, is_alive_as
from .tensorflow.datasets import Datasets
from .tensorflow.exhaustion import Exhaustion
from .tensorflow.function_traces import Traces
from .tensorflow.gpu_meter import GpuMeter
from .tensorflow.gpu_start import GpuStart
from .tensorflow.weights import Weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable

    from ...shared.wire import Journal


KERAS_MODELS = (
    "keras.engine.training",
    "keras.engine.training_v1",
    "keras.engine.sequential",
    "keras.models",
    "keras.models.model",
)
KERAS_TRAINER = ("keras.backend.tensorflow.trainer",)
_KERAS_LAYERS = ("keras.engine.base_layer", "keras.engine.base_layer_v1", "keras.layers.layer")
_CONVERSION = ("autograph.impl.conversion",)
_TRANSPILER = ("autograph.pyct.transpiler",)
KERAS_CALLBACKS = ("keras.callbacks", "keras.callbacks.callbacks", "keras.callbacks.callback_list")
FUNCTIONS = ("eager.def_function", "eager.polymorphic_function.polymorphic_function")
_DEVICE_LIB = "client.device_lib"
DATASETS = ("data.ops.dataset_ops",)

# Modules, class, method, and the method of Activity that listens.
_HOOKS = [
    (("framework.ops",), "Graph", "__init__", "graph_created"),
    (("framework.ops",), "Graph", "_create_op_internal", "op_created"),
    (("framework.ops",), "Graph", "create_op", "op_created_before_1_14"),
    (("client.session",), "BaseSession", "run", "session_ran"),
    (("client.session",), "BaseSession", "__init__", "session_created"),
    (("eager.context",), "Context", "_initialize_logical_devices", "context_started"),
    (("eager.context",), "Context", "set_memory_growth", "growth_set"),
    (("framework.errors_impl",), "ResourceExhaustedError", "__init__", "error_made"),
    (("framework.errors_impl",), "InternalError", "__init__", "error_made"),
    (FUNCTIONS, "Function", "__call__", "function_called"),
    (("eager.backprop",), "GradientTape", "gradient", "gradient_taken"),
    (("ops.script_ops",), "FuncRegistry", "__call__", "python_op_ran"),
    (_TRANSPILER, "_PythonFnFactory", "instantiate", "code_converted"),
    (_TRANSPILER, "_TransformedFnFactory", "instantiate", "code_converted"),
    (_CONVERSION, "_ConvertedEntityFactoryInfo", "get_factory", "code_converted"),
    (DATASETS, "DatasetV2", "__init__", "dataset_created"),
    (DATASETS, "DatasetV2._GeneratorState", "get_iterator", "hide_out"),
    (DATASETS, "Dataset._GeneratorState", "get_iterator", "hide_out"),
    (("ops.resource_variable_ops",), "ResourceVariable", "__init__", "variable_created"),
    (("ops.resource_variable_ops",), "UninitializedVariable", "__init__", "variable_created"),
    (("ops.variables",), "RefVariable", "__init__", "variable_created"),
    (("ops.variables",), "Variable", "__init__", "variable_created"),
    (_KERAS_LAYERS, "Layer", "__init__", "layer_created"),
    (_KERAS_LAYERS, "Layer", "add_weight", "weight_added"),
    (KERAS_MODELS, "Model", "__init__", "model_created"),
    (KERAS_MODELS, "Sequential", "__init__", "model_created"),
    (("keras.engine.network",), "Network", "__init__", "model_created"),
    (("keras.engine.topology",), "Container", "__init__", "model_created"),
    (KERAS_MODELS, "Model", "train_on_batch", "trained_on_batch"),
    (KERAS_TRAINER, "TensorFlowTrainer", "train_on_batch", "trained_on_batch"),
    (KERAS_TRAINER, "Trainer", "train_on_batch", "trained_on_batch"),
    (KERAS_CALLBACKS, "CallbackList", "on_train_batch_begin", "fit_batch_began"),
    (KERAS_CALLBACKS, "CallbackList", "on_batch_begin", "fit_batch_began"),
    (KERAS_CALLBACKS, "CallbackList", "_call_batch_hook", "batch_began_or_ended"),
    (KERAS_CALLBACKS, "CallbackList", "on_epoch_end", "epoch_ended"),
]  # fmt: skip
_HOOKED_MODULES = frozenset(module for hook in _HOOKS for module in hook[0]) | {_DEVICE_LIB}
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

    def graph_created(self, graph: object, caller: "FrameType") -> None:
        self._traces.graph_created(graph, caller)

    def op_created(self, graph: object, caller: "FrameType") -> None:
        self.lifetimes.op_created(graph, caller)

    def op_created_before_1_14(self, graph: object, caller: "FrameType") -> None:
        if not hasattr(type(graph), "_create_op_internal"):
            self.lifetimes.op_created(graph, caller)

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
            lambda name: framework.short_name(name) in _HOOKED_MODULES, self._module_loaded
        )
        self._tapped: "dict[tuple[type, str], taps.Tap]" = {}
        sys.meta_path.insert(0, self.watcher)
        for name, module in list(sys.modules.items()):  # none, unless we start in mid-run
            if framework.short_name(name) in _HOOKED_MODULES:
                self._module_loaded(name, usercode.namespace(module))
        if only is None and framework.is_running(framework.eager_context()):
            activity.gpu.context_started(framework.eager_context())

    def remove(self) -> None:
        sys.meta_path[:] = [each for each in sys.meta_path if each is not self.watcher]
        taps.unwatch_listing(framework.names_in(_DEVICE_LIB))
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
        for modules, class_path, method, event in _HOOKS:
            if short_name in modules:
                outer, _, inner = class_path.partition(".")
                cls = getattr(names.get(outer), inner, None) if inner else names.get(outer)
                self._tap(cls, method, event)
        if short_name == _DEVICE_LIB and self._only is None:
            taps.watch_listing(names, self._listener("devices_listed"))
        if short_name in DATASETS and "DatasetV2" not in names:
            self._tap_early_datasets(names)

    def _tap_early_datasets(self, names: "dict[str, Any]") -> None:
        """Taps the making of iterators, since before 1.13 a stage sets its fields last."""
        for cls in list(names.values()):
            self._tap(cls, "make_dataset_resource", "dataset_created")
            self._tap(cls, "_as_variant_tensor", "dataset_created")

    def _listener(self, event: str) -> "taps.Listener":
        method = getattr(type(self.activity), event)
        return lambda instance, caller: method(self.activity, instance, caller)
