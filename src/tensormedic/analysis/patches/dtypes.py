"""Patches that keep a set in a smaller form: narrower numbers, labels in place of one-hot rows."""

import ast

from tensormedic.analysis.patch import Patch
from tensormedic.analysis.patches.draft import Draft
from tensormedic.analysis.patches.editor import same
from tensormedic.analysis.source.program import argument, called, receiver, within
from tensormedic.analysis.source.traced import FRAMEWORKS
from tensormedic.analysis.source.values import Values, Variable, name_of
from tensormedic.recording.model import Place

_TAKE_A_DTYPE = {"zeros": 1, "ones": 1, "empty": 1, "array": 1, "asarray": 1, "full": 2}
_DENSE_LOSSES = (
    "categorical_crossentropy",
    "categorical_accuracy",
    "CategoricalCrossentropy",
    "CategoricalAccuracy",
)
_TO_KERAS = ("fit", "evaluate", "train_on_batch", "test_on_batch", "from_tensor_slices")
_DEEPEST = 4


def narrower(program: Values, at: Place, dtype: str) -> Patch | None:
    """Makes an array, or each item that the line adds to a list, with fewer bytes a number."""
    draft = Draft(program)
    makers = [e for e in program.calls_at(at, *_TAKE_A_DTYPE) if program.is_from(e, "numpy")]
    casts = [each for each in program.calls_at(at, "astype") if each.args]
    added = [each.args[0] for each in program.calls_at(at, "append") if len(each.args) == 1]
    if casts:
        draft.require(dtype not in program.text(casts[0].args[0]))
        draft.replace(casts[0].args[0], f'"{dtype}"')
    elif makers:
        draft.set_argument(makers[0], "dtype", _TAKE_A_DTYPE[called(makers[0])], f'"{dtype}"')
    elif added and not isinstance(added[0], ast.Tuple | ast.List | ast.Dict):
        draft.suffix(added[0], f'.astype("{dtype}")')
    digits = "seven digits" if dtype == "float32" else "three digits, and none can be over 65,504"
    return draft.patch(f"store the numbers as {dtype}", f"each number keeps only about {digits}")


def _without(draft: Draft, old: ast.expr, kept: ast.expr) -> None:
    """Replaces an expression by its input, and takes out a line that then does nothing."""
    match draft.program.parent(old):
        case ast.Assign([target]) as statement if same(target, kept):
            draft.remove(statement)
        case _:
            draft.replace(old, draft.program.text(kept))


def whole_labels(program: Values, at: Place) -> Patch | None:
    draft = Draft(program)
    tables: dict[ast.expr, ast.expr] = {
        e: e.args[0] for e in program.calls("to_categorical") if e.args
    }
    tables |= {
        each: each.slice
        for each in program.all(ast.Subscript)
        if isinstance(each.value, ast.Call) and called(each.value) in ("eye", "identity")
    }
    draft.require(any(program.statement(each) is program.at(at) for each in tables))
    for table, labels in tables.items():
        draft.require(_is_only_a_target(program, table))
        _without(draft, table, labels)
    losses = [
        e
        for e in program.all(ast.expr)
        if getattr(e, "attr", getattr(e, "value", getattr(e, "id", ""))) in _DENSE_LOSSES
    ]
    draft.require(losses and not program.sources.refers_to("label_smoothing"))
    for loss in losses:
        old = next(each for each in _DENSE_LOSSES if each in program.text(loss))
        new = ("Sparse" if old[0].isupper() else "sparse_") + old
        if isinstance(loss, ast.Constant):
            draft.replace(loss, program.text(loss).replace(old, new))
        else:
            draft.require(program.meaning(loss))
            draft.replace(loss, draft.spell(program.meaning(loss).replace(old, new), loss))
    is_renamed = any("ccuracy" in program.text(each) for each in losses)
    summary = "keep the labels as whole numbers, with the sparse form of the same loss"
    return draft.patch(summary, "the metric's name gains sparse_" if is_renamed else None)


def _is_only_a_target(program: Values, node: ast.AST, depth: int = 0) -> bool:
    """Returns whether labels go only to Keras, and not as a model's input."""
    parent = program.parent(node)
    match parent:
        case ast.Assign([target]) if depth < _DEEPEST:
            names = within(target, ast.Name) if isinstance(target, ast.Tuple) else [target]
            names = names[len(names) // 2 :]  # of a split, the labels come last
            later = (
                e
                for name in names
                for e in program.reads(name)
                if e.lineno > (parent.end_lineno or 0)
                or program.function(e) is not program.function(parent)
            )
            return all(_is_only_a_target(program, each, depth + 1) for each in later)
        case ast.Subscript(held, key) if held is node and not isinstance(key, ast.Tuple):
            return _is_only_a_target(program, parent, depth)
        case ast.Tuple([first, *_]) if first is not node:
            outer = program.parent(parent)
            return isinstance(outer, ast.keyword | ast.Yield) or (
                isinstance(outer, ast.Call) and called(outer) in _TO_KERAS
            )
        case ast.Call() if called(parent) == "train_test_split" and len(parent.args) == 2:
            return _is_only_a_target(program, parent, depth)
        case ast.Call():
            return called(parent) == "len" or (
                called(parent) in _TO_KERAS and parent.args[0] is not node
            )
    return getattr(parent, "arg", None) == "y" or getattr(parent, "attr", None) == "ndim"


def _scaling(program: Values, statement: ast.stmt | None) -> tuple[ast.expr, float] | None:
    """Returns the set and the divisor of `images = images.astype("float32") / 255`."""
    match statement:
        case ast.Assign([_], ast.BinOp(data, ast.Div(), divisor)):
            data = (
                isinstance(data, ast.Call) and called(data) == "astype" and receiver(data)
            ) or data
            number = getattr(program.setting(divisor), "value", None)
            if isinstance(data, Variable | ast.Subscript) and isinstance(number, int | float):
                return data, number
    return None


def scaled_by_the_model(program: Values, at: Place, version: tuple[int, ...]) -> Patch | None:
    """Leaves a set of bytes as it is, and has the model's first layer scale each batch."""
    draft, own = Draft(program), _scaling(program, program.at(at))
    models = [e for e in program.calls("Sequential") if program.is_from(e, *FRAMEWORKS)]
    if own is None or len(models) != 1 or not models[0].args or program.calls("Model"):
        return None
    labels = list(filter(None, (argument(each, "y", 1) for each in program.calls(*_TO_KERAS))))
    labels += [
        e for each in labels if isinstance(e := program.value(each), Variable | ast.Subscript)
    ]
    targets = {name_of(node) for each in labels for node in ast.walk(each)}
    for statement in program.all(ast.Assign):
        if (other := _scaling(program, statement)) and other[1] == own[1]:
            draft.require(name_of(statement.targets[0]) not in targets)
            _without(draft, statement.value, other[0])
    first, *rest = getattr(models[0].args[0], "elts", None) or [models[0]]
    layers = (
        program.meaning(models[0].func).partition(".models")[0].removesuffix(".Sequential")
        + ".layers"
    )
    given = argument(first, "input_shape") if isinstance(first, ast.Call) else None
    shape = f", input_shape={program.text(given)}" if given else ""
    if version >= (2, 6):
        layer = f"{draft.spell(f'{layers}.Rescaling', first)}(1 / {own[1]}{shape})"
    else:
        layer = f"{draft.spell(f'{layers}.Lambda', first)}(lambda batch: batch / {own[1]}{shape})"
    is_input = isinstance(first, ast.Call) and called(first) in ("Input", "InputLayer")
    draft.require(given or (is_input and rest))
    draft.add_item(rest[0] if is_input and rest else first, layer)
    changes = "the model then takes raw values, also once it is saved, and the set stays unscaled"
    return draft.patch("keep the set as it is, and scale each batch in the model", changes)
