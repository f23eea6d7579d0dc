"""Patches for the calls in the table of known leaks."""

import ast
from collections.abc import Callable

from tensormedic.analysis.finding import Location
from tensormedic.analysis.patch import Patch
from tensormedic.analysis.patches import hoisting, tracing
from tensormedic.analysis.patches.draft import Draft
from tensormedic.analysis.source.program import argument, called, receiver
from tensormedic.analysis.source.values import Values

Version = tuple[int, ...]
_Writer = Callable[[Draft, ast.Call, Version], Patch | None]


def for_call(program: Values, kind: str, at: Location | None, version: Version) -> Patch | None:
    names, write = _WRITERS.get(kind, ((), None))
    calls = program.calls_at(at, *names)
    if kind == "seeded_random":
        calls = [
            each
            for each in calls
            if program.meaning(each.func).startswith("tensorflow.")
            and "random" in program.meaning(each.func)
        ]
    return write(Draft(program), calls[0], version) if write and len(calls) == 1 else None


def is_array(program: Values, data: ast.expr | None) -> bool:
    """Returns whether nothing suggests that it is a dataset, a generator or a Sequence."""
    calls = [each for each in program.lineage(data) if isinstance(each, ast.Call)] if data else []
    made = [program.setting(data)] if data else []
    is_streamed = any(
        isinstance(each, ast.Call) and (called(each)[:1].isupper() or _yields(program, each))
        for each in made
    )
    is_dataset = any(called(each) in ("batch", "padded_batch", "flow") for each in calls)
    return data is not None and not is_streamed and not is_dataset


def _yields(program: Values, call: ast.Call) -> bool:
    function = program.definition(call)
    return function is not None and any(isinstance(e, ast.Yield) for e in ast.walk(function))


def _predict(draft: Draft, call: ast.Call, version: Version) -> Patch | None:
    """Like `predict`, the code gives arrays, for a model of any number of outputs."""
    program, x = draft.program, argument(call, "x", 0)
    draft.require(is_array(program, x) and not argument(call, "callbacks"))
    model, given = program.text(receiver(call) or call), program.text(x or call)
    if version < (2, 0):
        draft.replace(call, f"{model}.predict_on_batch({given})")
    else:
        each = draft.spell("tensorflow.nest.map_structure", call)
        draft.replace(call, f"{each}(lambda t: t.numpy(), {model}({given}, training=False))")
    return draft.patch("call the model directly, since predict builds a pipeline for each call")


def _one_batch(draft: Draft, call: ast.Call, version: Version) -> Patch | None:
    program, x, y = draft.program, argument(call, "x", 0), argument(call, "y", 1)
    is_fit, others = called(call) == "fit", {each.arg for each in call.keywords}
    draft.require(
        is_array(program, x) and y and others <= {"x", "y", "verbose", "epochs", "batch_size"}
    )
    draft.require(program.number(argument(call, "epochs", 3) or ast.Constant(1)) == 1)
    draft.require(isinstance(program.parent(call), ast.Expr) or not is_fit)
    method, given = "train_on_batch" if is_fit else "test_on_batch", [x or call, y or call]
    model = program.text(receiver(call) or call)
    draft.replace(call, f"{model}.{method}({', '.join(map(program.text, given))})")
    summary = f"call {method}, since {called(call)} builds a pipeline for each call"
    return draft.patch(summary, "all of the data is then one batch, and no progress is printed")


def _py_function(draft: Draft, call: ast.Call, version: Version) -> Patch | None:
    program, convert = draft.program, draft.spell("tensorflow.convert_to_tensor", call)
    given = [argument(call, name, place) for place, name in enumerate(("func", "inp", "Tout"))]
    match given:
        case [
            ast.Name() | ast.Attribute() as function,
            ast.List(inputs) | ast.Tuple(inputs),
            ast.Attribute() as dtype,
        ]:
            passed = ", ".join(f"{convert}({program.text(each)})" for each in inputs)
            draft.replace(
                call, f"{convert}({program.text(function)}({passed}), {program.text(dtype)})"
            )
    return draft.patch("call the function directly, since py_function is needed only in a graph")


def _seeded(draft: Draft, call: ast.Call, version: Version) -> Patch | None:
    draft.require(argument(call, "seed") is None)
    draft.add_argument(call, "seed=1")
    summary = "give the op a seed of its own, so that one kernel serves every call"
    return draft.patch(summary, "it then draws other random numbers, still new ones for each call")


def _traced(draft: Draft, call: ast.Call, version: Version) -> Patch | None:
    return tracing.around(draft.program, call)


def _load(draft: Draft, call: ast.Call, version: Version) -> Patch | None:
    hoisting.cached(draft, call)
    changes = "each model then stays loaded, and a change to its files or its weights is not undone"
    writes = draft.program.calls(
        "save", "export", "fit", "train_on_batch", "apply_gradients", "set_weights"
    )
    is_changed = any(map(draft.program.repeats, writes))
    return draft.patch("load each model only once", changes if is_changed else None)


_WRITERS: dict[str, tuple[tuple[str, ...], _Writer]] = {
    "predict": (("predict",), _predict),
    "fit": (("fit",), _one_batch),
    "evaluate": (("evaluate",), _one_batch),
    "py_function": (("py_function",), _py_function),
    "seeded_random": ((), _seeded),
    "vectorized_map": (("vectorized_map", "jacobian", "batch_jacobian"), _traced),
    "load": (("load", "load_model"), _load),
}
