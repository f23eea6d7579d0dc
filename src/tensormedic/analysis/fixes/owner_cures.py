"""Says how to let go of objects that own native memory, and of a library's registry."""

import ast

from tensormedic.analysis.evidence import fix
from tensormedic.analysis.finding import Location
from tensormedic.analysis.fixes import names
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Holder

_MAKE_ONCE = {
    "interpreter": "make the interpreter once, before the loop, and only invoke it inside",
    "iterator": "make the iterator once, before the loop, and only call next on it inside",
    "graph": "build the graph once, before the loop, and only run it inside",
}
# By how a registry's path ends: the kind of owner that it lists, or else what to do.
_REGISTERED_KINDS = {"pyplot.figures": "figure", "_default_session_stack.stack": "session"}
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
    "threading._active": (
        "each is a thread that still runs. Make what starts them once, before the loop, or close "
        "it or shut it down when it is done"
    ),
}


def can_close(kind: str) -> bool:
    return kind not in _MAKE_ONCE


def fix_for(
    kind: str | None, registry: Holder | None, sources: Sources, at: Location | None
) -> str:
    path = registry.path if registry else ""
    kind = kind or next((v for k, v in _REGISTERED_KINDS.items() if path.endswith(k)), None)
    if kind == "figure":
        return _close_figure(sources, at)
    if kind is not None and can_close(kind):
        advice = f"make one {kind} before the loop, or close each when you are done with it:"
        return fix(advice, [f"{_assigned_name(sources, at) or kind}.close()"])
    known = next((cure for end, cure in _REGISTRY_CURES.items() if path.endswith(end)), None)
    if known or registry is None:
        return known or _MAKE_ONCE[str(kind)]
    return _for_any_registry(registry)


def _close_figure(sources: Sources, at: Location | None) -> str:
    path = at.file if at else ""
    has_no_pyplot, close = names.spell("matplotlib.pyplot.close", sources, path)
    imports, collect = names.spell("gc.collect", sources, path)
    imports += ["import matplotlib.pyplot"] if has_no_pyplot else []
    return fix(
        "pyplot keeps a figure until it is closed, and only a collection frees it then. After the "
        "line that saves or shows it, add:",
        [*imports, f"{close}()", f"{collect}()"],
    )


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
        "make what this line hands to the library once, before the loop, and reuse it. If it must "
        "be new each time, look in the library's manual for the call that removes or clears it"
    )
