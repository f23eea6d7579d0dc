"""Says how to let go of objects that own native memory, and of a library's registry."""

import ast
import re

from tensormedic.analysis.evidence import fix
from tensormedic.analysis.finding import Location
from tensormedic.analysis.fixes import names, own_line
from tensormedic.analysis.source.files import Sources, last_name
from tensormedic.recording.model import Holder, Place
from tensormedic.runtime.shared.terms import FIGURES

AT_EXIT = "atexit"
_MAKE_ONCE = {
    "interpreter": "make the interpreter once, before the loop, and only invoke it inside",
    "iterator": "make the iterator once, before the loop, and only call next on it inside",
    "graph": "build the graph once, before the loop, and only run it inside",
}
_CONNECT_ONCE = (
    "a layer or model keeps a node for each symbolic input that it is called on. Build the model "
    "that uses it once, before the loop"
)
_BOUND_TASKS = (
    "tasks come faster than the workers finish them. Before handing over another, wait for the "
    "oldest result once a few are pending"
)
# These only wrap a container of the user's, which `trimming` knows how to bound.
_PLAIN_HOLDERS = (
    "Queue", "LifoQueue", "PriorityQueue", "SimpleNamespace", "Namespace", "cycle", "partial",
    "method", "MemoryHandler", "StringIO", "BytesIO",
)  # fmt: skip
# By how a registry's path ends: the kind of owner that it lists, or else what to do.
_REGISTERED_KINDS = {FIGURES: "figure", "_default_session_stack.stack": "session"}
_REGISTRY_CURES = {
    "gradient_registry._registry": (
        "TensorFlow keeps the gradient of a tf.custom_gradient for each trace, with all that it "
        "refers to. Trace the function once: make it outside the loop, and pass it tensors"
    ),
    "tape_cache": (
        "TensorFlow keeps a py_function's tape until its gradient is taken. Use tf.numpy_function "
        "where no gradient is needed"
    ),
    ".handlers": "add the handler once, before the loop, or call removeHandler when it is done",
    "loggerDict": "logging keeps every logger for good: use one name for them all",
    "_cache[*]._items": (
        "imap works through its whole input without waiting, and keeps each result until it is "
        "read. Use the built-in map, or give imap a few items at a time with itertools.islice"
    ),
    "._inbound_nodes": _CONNECT_ONCE,
    "._inbound_nodes_value": _CONNECT_ONCE,
    "._outbound_nodes": _CONNECT_ONCE,
    "._outbound_nodes_value": _CONNECT_ONCE,
    "._callable_losses": "add_loss keeps each function: call it once, before the loop",
    "._dispatch_cache": "it has an entry for each input shape: pad the inputs to one or a few",
    "_py_funcs_used_in_graph": (
        "TensorFlow keeps each function that from_generator, py_function or numpy_function is "
        "given, with all that it refers to. Make that call once, before the loop, or call the "
        "function or generator directly"
    ),
    ".queue.queue": (
        "items come faster than they are taken. Check that what reads the queue was started, and "
        "give the queue a maxsize"
    ),
    "._work_queue": _BOUND_TASKS,
    "._pending_work_items": _BOUND_TASKS,
    "._taskqueue": _BOUND_TASKS,
    "threading._active": (
        "each is a thread that still runs. Make what starts them once, before the loop, or close "
        "it or shut it down when it is done"
    ),
}


def fix_for(
    kind: str | None, closer: str, registry: Holder | None, sources: Sources, at: Location | None
) -> str:
    """`kind` names the objects that pile up, if any do, and `closer` the method that ends one."""
    path = registry.path if registry else ""
    kind, closer = kind_and_closer(kind, closer, registry)
    if kind == "figure":
        return _free_figure(bool(closer), sources, at)
    if kind == AT_EXIT:
        return _unregister(sources, at)
    if kind is not None and closer:
        advice = f"make one {kind} before the loop, or {closer} each when you are done with it:"
        return fix(advice, [f"{_assigned_name(sources, at) or kind}.{closer}()"])
    known = _known_cure(path)
    if known or registry is None:
        return known or _MAKE_ONCE[str(kind)]
    return _for_any_registry(registry)


def kind_and_closer(
    kind: str | None, closer: str, registry: Holder | None
) -> tuple[str | None, str]:
    """Where no objects were counted, a registry's name may tell what kind it lists."""
    for end in (each for each in _REGISTERED_KINDS if registry and registry.path.endswith(each)):
        return (_REGISTERED_KINDS[end], "close") if kind is None else (kind, closer)
    return kind, closer


def for_object(holder: Holder, sources: Sources, at: Location | None) -> str | None:
    """Says how to empty a library's object, whose own lists are not the user's to trim."""
    known = _known_cure(holder.path)
    if holder.keeper is None or holder.keeper.type in _PLAIN_HOLDERS:
        return None
    last = re.findall(r"\w+", holder.keeper.path)[-1]
    nodes = sources.expressions(Place(at.file, at.line, at.function)) if at else []
    spelled = (e for e in nodes if isinstance(e, ast.Name | ast.Attribute) and last_name(e) == last)
    name = next(map(ast.unparse, spelled), holder.keeper.path)
    if known or not holder.keeper.emptier or "[*]" in name or "<" in name:
        return known or (
            f"{name} keeps what is added to it, for as long as it lives. Hand it less, such as a "
            "number or a file's name in place of arrays, or make a new one for each pass"
        )
    advice = f"empty {name} before it is added to again:"
    return fix(advice, [f"{name}.{holder.keeper.emptier}()"])


def _known_cure(path: str) -> str | None:
    return next((cure for end, cure in _REGISTRY_CURES.items() if path.endswith(end)), None)


def _free_figure(is_open: bool, sources: Sources, at: Location | None) -> str:
    path = at.file if at else ""
    has_no_pyplot, close = names.spell("matplotlib.pyplot.close", sources, path)
    imports, collect = names.spell("gc.collect", sources, path)
    if not is_open:
        advice = "only a collection frees a figure. Reuse one, or after each is done with, add:"
        return fix(advice, [*imports, f"{collect}()"])
    imports += ["import matplotlib.pyplot"] if has_no_pyplot else []
    return fix(
        "pyplot keeps a figure until it is closed, and only a collection frees it then. After the "
        "line that saves or shows it, add:",
        [*imports, f"{close}()", f"{collect}()"],
    )


def _unregister(sources: Sources, at: Location | None) -> str:
    calls = own_line.calls(sources, at, "register")
    function = calls[0].argument("func") if calls else None
    advice = "atexit keeps each function, with all that it refers to. Register one before the loop"
    if not isinstance(function, ast.Name | ast.Attribute):
        return f"{advice}, or give each to atexit.unregister once its work is done"
    code = f"{ast.unparse(calls[0].method.value)}.unregister({ast.unparse(function)})"
    return fix(f"{advice}, or add where its work is done:", [code])


def _assigned_name(sources: Sources, at: Location | None) -> str | None:
    match sources.file(at.file).statement(at.line) if at else None:
        case ast.Assign([ast.Name() | ast.Attribute() as target], ast.Call()):
            return ast.unparse(target)
    return None


def _for_any_registry(registry: Holder) -> str:
    if registry.closer:
        return (
            f"each {registry.item} has a {registry.closer} method: call it when you are done with "
            "one, or make one before the loop and reuse it"
        )
    return (
        "make what is handed to the library once, before the loop, and reuse it. If it must "
        "be new each time, look in the library's manual for the call that removes or clears it"
    )
