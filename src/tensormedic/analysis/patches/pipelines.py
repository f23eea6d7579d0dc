"""Patches for the way in which data reaches the model: stages of tf.data, and copies."""

import ast
import re

from tensormedic.analysis.finding import Location
from tensormedic.analysis.patch import Patch, Patches
from tensormedic.analysis.patches.calls import is_array
from tensormedic.analysis.patches.draft import Draft
from tensormedic.analysis.source.program import argument, called, receiver
from tensormedic.analysis.source.values import Values, Variable, name_of
from tensormedic.recording.model import Buffer, Place
from tensormedic.runtime.shared.terms import ENDLESS

_SHUFFLED_ROWS = 1000


def for_buffer(program: Values, at: Location | Place | None, buffer: Buffer, size: int) -> Patches:
    calls = [e for e in program.calls_at(at, buffer.stage) if at and e.func.end_lineno == at.line]
    if len(calls) != 1 or receiver(calls[0]) is None:
        return []
    draft = Draft(program)
    if buffer.stage == "cache":
        draft.drop_call(calls[0])
        is_read_again = buffer.input_count != ENDLESS
        changes = "the stages before it run in each epoch, so a random one gives new elements"
        is_random = is_read_again and _may_vary(program, calls[0], buffer)
        return [draft.patch("take out the cache", changes if is_random else None)]
    draft.set_argument(calls[0], "buffer_size", 0, str(size))
    changes = f"elements are then mixed only with the {size:,} nearest, and come in another order"
    summary = f"let {buffer.stage} keep only {size:,} elements"
    return [draft.patch(summary, changes if buffer.stage == "shuffle" else None)]


def _may_vary(program: Values, cache: ast.Call, buffer: Buffer) -> bool:
    """Returns whether the elements may differ from one pass to the next."""
    lineage = program.lineage(cache)
    names = set(map(name_of, lineage))
    stages: list[ast.AST] = [each for each in lineage if isinstance(each, ast.Lambda)]
    stages += [each for each in program.all(ast.FunctionDef) if each.name in names]
    nodes = (node for each in stages for node in program.reached(each))
    calls = [ast.unparse(each.func).lower() for each in nodes if isinstance(each, ast.Call)]
    is_drawn = any(re.search("random|rng|augment", e) and "stateless" not in e for e in calls)
    is_listed = not names.isdisjoint(["from_generator", "list_files"])
    return is_drawn or is_listed or "Shuffle" in buffer.upstream


def _rows(draft: Draft, near: ast.AST, arrays: list[ast.expr], is_tuple: bool) -> str:
    """Returns a dataset of rows, in a form that every TensorFlow from 1.4 takes."""
    draft.require(arrays and all(isinstance(each, Variable | ast.Subscript) for each in arrays))
    tables = (e for each in arrays for e in draft.program.lineage(each))
    draft.require(not any(draft.program.is_from(each, "pandas") for each in tables))
    names = list(map(draft.program.text, arrays))
    values = map(draft.program.setting, arrays)
    draft.require(
        not any(isinstance(e, ast.List | ast.ListComp | ast.Dict | ast.Tuple) for e in values)
    )
    dtypes, shapes = (", ".join(each + end for each in names) for end in (".dtype", ".shape[1:]"))
    parts = f"lambda: zip({', '.join(names)})", f"({dtypes})", f"({shapes})"
    given = parts if is_tuple else (f"lambda: {names[0]}", dtypes, shapes)
    step = f"\n{draft.indentation(near)}{draft.unit(near)}"
    return (
        f"{draft.spell('tensorflow.data.Dataset', near)}.from_generator({step}{', '.join(given)})"
    )


def read_in_place(program: Values, at: Place) -> Patches:
    """Reads rows from the arrays as they are needed, where TensorFlow would copy them whole."""
    for call in program.calls_at(at, "from_tensor_slices")[:1]:
        return [_from_a_generator(Draft(program), call)]
    return [_as_a_dataset(Draft(program), each) for each in program.calls_at(at, "fit", "evaluate")]


def _from_a_generator(draft: Draft, call: ast.Call) -> Patch | None:
    program, given = draft.program, argument(call, "tensors", 0)
    arrays = given.elts if isinstance(given, ast.Tuple) else [given or call]
    draft.replace(call, _rows(draft, call, arrays, len(arrays) > 1))
    counted = (each.args[0] for each in program.calls("len") if each.args)
    has_length = program.calls("cardinality") or any(call in program.lineage(e) for e in counted)
    draft.require(not has_length)
    return draft.patch("read the rows from the arrays as they are needed, which is slower")


def _as_a_dataset(draft: Draft, call: ast.Call) -> Patch | None:
    program, size = draft.program, argument(call, "batch_size", 2)
    arrays = list(filter(None, [argument(call, "x", 0), argument(call, "y", 1)]))
    others = [each for each in call.keywords if each.arg not in ("x", "y", "batch_size")]
    draft.require(
        len(arrays) == 2
        and len(call.args) <= 3
        and is_array(program, call.args[0] if call.args else None)
    )
    draft.require(
        {None, "validation_split", "sample_weight", "steps_per_epoch"}.isdisjoint(
            e.arg for e in others
        )
    )
    is_fit = called(call) == "fit"
    shuffled = f".shuffle({_SHUFFLED_ROWS})" * is_fit
    data = (
        f"{_rows(draft, call, arrays, True)}{shuffled}.batch({program.text(size) if size else 32})"
    )
    name, options = draft.coin("batches"), (f", {e.arg}={program.text(e.value)}" for e in others)
    draft.before(
        program.statement(call),
        f"{name} = {data}".replace(f"\n{draft.indentation(call)}", "\n").split("\n"),
    )
    draft.replace(call, f"{program.text(call.func)}({name}{''.join(options)})")
    changes = f"rows are then mixed only with the {_SHUFFLED_ROWS:,} nearest" if is_fit else None
    return draft.patch(
        "give Keras a dataset that reads from the arrays, so that it copies none", changes
    )
