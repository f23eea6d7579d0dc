"""Patches that do a few rows at a time what a line does to a whole set, with the same result."""

import ast

from tensormedic.analysis.patch import Patch
from tensormedic.analysis.patches.calls import is_array
from tensormedic.analysis.patches.draft import Draft, substituted
from tensormedic.analysis.patches.editor import is_atom, same
from tensormedic.analysis.patches.on_disk import SUMMARY, maker
from tensormedic.analysis.source.program import argument, called, receiver, within
from tensormedic.analysis.source.uses import REDUCERS
from tensormedic.analysis.source.values import Values, Variable
from tensormedic.recording.model import Place

_ROWS, _MODEL_ROWS, _PREDICTED_ROWS = 64, 32, 256
_BY_ELEMENT = frozenset([
    "astype", "clip", "abs", "sqrt", "square", "exp", "log", "log1p", "log10", "tanh", "round",
    "float16", "float32", "float64", "nan_to_num",
])  # fmt: skip


def rows_of(program: Values, node: ast.expr) -> list[ast.expr] | None:
    """Returns the arrays whose rows an expression works on one by one, or None if it mixes rows."""
    parts: list[ast.expr] = []
    match node:
        case ast.Constant():
            return []
        case ast.Name() | ast.Attribute():
            return [] if is_small(program, node) else [node]
        case ast.Subscript(held, ast.Tuple([first, *_]) | (ast.Constant(None) as first)):
            is_kept = ast.unparse(first) in (":", "...")
            is_spread = ast.unparse(first) in ("None", "np.newaxis")  # each row meets all of it
            return [] if is_spread else rows_of(program, held) if is_kept else None
        case ast.BinOp(left, op, right) if not isinstance(op, ast.MatMult):
            parts = [left, right]
        case ast.Compare(left, _, [right]):
            parts = [left, right]
        case ast.Call() if called(node) in REDUCERS:
            return _reduced_rows(program, node)
        case ast.Call() if called(node) in (*_BY_ELEMENT, "predict", "to_categorical"):
            is_method = called(node) in _BY_ELEMENT and not program.meaning(node.func)
            parts = list(filter(None, [receiver(node)])) if is_method else node.args[:1]
            is_whole = called(node) == "to_categorical" and not argument(node, "num_classes", 1)
            parts = [] if is_whole else parts
    found = [rows_of(program, each) for each in parts]
    return None if not parts or None in found else [e for each in found for e in each or ()]


def _axis(program: Values, call: ast.Call) -> tuple[ast.expr | None, ast.expr | None]:
    """Returns what a reduction takes, and its axis."""
    if program.meaning(call.func):
        return next(iter(call.args), None), argument(
            call, "axis", 2 if called(call) == "norm" else 1
        )
    return receiver(call), argument(call, "axis", 0)


def _reduced_rows(program: Values, call: ast.Call) -> list[ast.expr] | None:
    data, axis = _axis(program, call)
    axes = [ast.unparse(each) for each in getattr(axis, "elts", [axis]) if each]
    if not axes or "0" in axes:
        return []
    is_plain = all(each.lstrip("-").isdigit() for each in axes)
    return rows_of(program, data) if data and is_plain else None


def is_small(program: Values, node: ast.expr) -> bool:
    """Returns whether it is a number or a statistic, which is the same for every row."""
    value = program.setting(node)
    if isinstance(value, ast.Call) and called(value) in ("array", "float32"):
        return (
            isinstance(value.args[0], ast.List | ast.Tuple | ast.Constant) if value.args else False
        )
    if isinstance(value, ast.Call | ast.BinOp):
        return rows_of(program, value) == []
    return isinstance(value, ast.Constant | ast.List | ast.Tuple) or bool(program.meaning(node))


def _split(draft: Draft, formula: ast.expr, stand_in: str) -> tuple[str, str] | None:
    """Returns the set and the formula for some of its rows. Statistics are worked out first."""
    program, arrays = draft.program, rows_of(draft.program, formula)
    if not arrays or not all(same(each, arrays[0]) for each in arrays):
        return None
    draft.require(is_array(program, arrays[0]) and not program.is_deferred(formula))
    data, names = program.text(arrays[0]), dict[ast.AST, str]()
    names |= dict.fromkeys(arrays, stand_in.format(data))
    for call in within(formula, ast.Call):
        is_inner = any(each in names for each in program.ancestors(call))
        if called(call) in REDUCERS and rows_of(program, call) == [] and not is_inner:
            names[call] = draft.coin(called(call) + "_of_all")
            draft.before(program.statement(formula), [f"{names[call]} = {program.text(call)}"])
    return data, substituted(formula, names)


def _slicing(draft: Draft, rows: int) -> tuple[str, str]:
    """Returns a loop variable, and the form of the slice that starts at it."""
    start = draft.coin("start")
    return start, f"{{}}[{start}:{start} + {rows}]"


def _join(draft: Draft, old: ast.expr, join: str, part: str, loop: str) -> None:
    indentation = draft.indentation(old)
    step = f"\n{indentation}{draft.unit(old)}"
    pieces = f"[{step}{part}{step}{loop}\n{indentation}]"
    draft.replace(old, f"{draft.spell(join, old)}({pieces}, axis=0)")


def _largest(program: Values, at: Place) -> ast.expr | None:
    """Returns the largest expression on a line that works row by row."""
    parts = (
        each for each in program.sources.expressions(at) if isinstance(each, ast.Call | ast.BinOp)
    )
    return next((each for each in parts if rows_of(program, each)), None)


def reduced_early(program: Values, at: Place) -> Patch | None:
    """For a line whose result is small, but which first makes something large for each row."""
    draft, formula = Draft(program), _largest(program, at)
    rows = _PREDICTED_ROWS if program.calls_at(at, "predict") else _ROWS
    start, form = _slicing(draft, rows)
    split = _split(draft, formula, form) if formula else None
    if formula is None or split is None:
        return None
    data, part = split
    if not any(called(e) in REDUCERS and rows_of(program, e) for e in within(formula, ast.Call)):
        part = _with_its_reader(draft, formula, part)
    _join(
        draft, formula, "numpy.concatenate", part, f"for {start} in range(0, len({data}), {rows})"
    )
    return draft.patch(f"work on {rows} rows at a time, and keep only the reduced result of each")


def _with_its_reader(draft: Draft, formula: ast.expr, part: str) -> str:
    """Takes in the reduction of a later line, if that is all that is done with the result."""
    program = draft.program
    match program.parent(formula):
        case ast.Assign([ast.Name() as name]) if len(reads := program.reads(name)) == 1:
            for call in (
                each for each in program.ancestors(reads[0]) if isinstance(each, ast.Call)
            ):
                if called(call) in REDUCERS and rows_of(program, call) == reads:
                    draft.replace(call, name.id)
                    return substituted(call, {reads[0]: part if is_atom(formula) else f"({part})"})
    draft.require(False)
    return part


def computed_in_chunks(program: Values, at: Place, is_on_disk: bool) -> Patch | None:
    """For a line that makes an array as long as its input, with temporaries of that size."""
    draft, formula = Draft(program), _largest(program, at)
    split = _split(draft, formula, "rows") if formula else None
    if formula is None or split is None:
        return None
    top, name = program.outermost(formula), draft.coin("in_chunks")
    make = maker(draft, formula) if is_on_disk else draft.spell("numpy.empty", top)
    rows = _PREDICTED_ROWS if program.calls_at(at, "predict") else _ROWS
    draft.define(formula, [
        f"def {name}(compute, data, size={rows}):",
        '\t"""Returns compute(data), working on a few rows at a time."""',
        "\tfor start in range(0, len(data), size):",
        "\t\tpart = compute(data[start:start + size])",
        "\t\tif start == 0:",
        f"\t\t\tresult = {make}((len(data),) + part.shape[1:], part.dtype)",
        "\t\tresult[start:start + size] = part",
        "\treturn result",
    ])  # fmt: skip
    draft.require(all(each.id != "rows" for each in within(formula, ast.Name)))
    draft.replace(formula, f"{name}(lambda rows: {split[1]}, {split[0]})")
    return draft.patch("work on a few rows at a time" + f", and {SUMMARY}" * is_on_disk)


def called_on_batches(program: Values, at: Place) -> Patch | None:
    """For a model that is called on a whole set."""
    draft = Draft(program)
    calls = [e for e in program.calls_at(at) if len(e.args) == 1 and not program.meaning(e.func)]
    calls = [
        e
        for e in calls
        if isinstance(e.args[0], Variable | ast.Subscript) and program.bindings(e.func)
    ]
    if len(calls) != 1:
        return None
    call, (start, form) = calls[0], _slicing(draft, _MODEL_ROWS)
    data, training = program.text(call.args[0]), argument(call, "training")
    parent = program.parent(call)
    draft.require(not isinstance(parent, ast.Subscript) and not within(call.args[0], ast.Call))
    draft.require(not any(isinstance(e, ast.Tuple) for e in getattr(parent, "targets", ())))
    part, loop = substituted(call, {call.args[0]: form.format(data)}), f"for {start} in"
    _join(draft, call, "tensorflow.concat", part, f"{loop} range(0, len({data}), {_MODEL_ROWS})")
    is_training = training is not None and ast.unparse(training) != "False"
    changes = "in training, dropout and batch statistics differ by batch" if is_training else None
    return draft.patch(
        f"call the model on {_MODEL_ROWS} rows at a time, and join the results", changes
    )
