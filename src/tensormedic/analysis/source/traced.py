"""What the body of a tf.function does, as far as it matters to how the function may be traced."""

import ast
from collections.abc import Iterator

from tensormedic.analysis.source import changes
from tensormedic.analysis.source.program import called, receiver, within
from tensormedic.analysis.source.values import Values

FRAMEWORKS = ("tensorflow", "keras", "tf_keras")
_SEEDERS = ("set_seed", "set_random_seed")
_RANDOM_LAYERS = ("Dropout", "Random", "Gaussian")
_PYTHON_EFFECTS = ("print", "append", "extend", "next", "info", "debug", "warning")
_NEED_A_NUMBER = ("range", "str", "format", "print", "round", "int", "float")
_NEED_VALUES = ("numpy", "float", "int", "item", "tolist")
_NEED_A_GRAPH = ("gradients", "hessians", "placeholder", "placeholder_with_default")
_DEEPEST = 3


def wrappers(program: Values, function: ast.FunctionDef) -> list[ast.expr]:
    """Returns its `tf.function` decorator, or the calls that wrap it."""
    decorators = [
        e for e in function.decorator_list if _is_function(program, getattr(e, "func", e))
    ]
    calls = [each for each in program.calls("function") if _is_function(program, each.func)]
    names = (
        (each, getattr(a, "attr", getattr(a, "id", ""))) for each in calls for a in each.args[:1]
    )
    return decorators or [each for each, name in names if name == function.name]


def _is_function(program: Values, node: ast.AST) -> bool:
    meaning = program.meaning(node)
    return meaning.startswith("tensorflow.") and meaning.endswith(".function") and (
        "backend" not in meaning
    )  # fmt: skip


def what_tracing_changes(program: Values, function: ast.AST, is_passed: bool = False) -> str | None:
    """Says how the results can depend on when the function is traced, if they can.

    With `is_passed`, the patch makes arguments of the variables that the function captures.
    """
    calls = [each for each in program.reached(function) if isinstance(each, ast.Call)]
    for call in calls:
        is_effect = called(call) in _PYTHON_EFFECTS and not program.is_from(call, *FRAMEWORKS)
        if is_effect or program.is_from(call, "numpy.random", "random", "time"):
            return (
                f"the Python at {program.where(call)} runs once for each trace, not for each call"
            )
    if changed := changes.between_calls(program, function, is_passed):
        told = f"{program.text(changed)}, which {program.where(changed)} changes"
        return f"a graph keeps the value that it was traced with for {told}"
    layers = (each for each in program.all(ast.Call) if called(each).startswith(_RANDOM_LAYERS))
    has_layers = any(not program.is_from(each, "numpy", "random") for each in layers)
    draws = has_layers or any(".random" in program.meaning(each.func) for each in calls)
    if draws and program.calls(*_SEEDERS):
        return "each trace starts its random numbers anew, so the same seed gives other numbers"
    return None


def needs_values(program: Values, function: ast.AST) -> bool:
    """Returns whether it takes values out of tensors, which cannot be done in a graph."""
    calls = (each for each in program.reached(function) if isinstance(each, ast.Call))
    return any(called(e) in _NEED_VALUES or program.is_from(e, "numpy") for e in calls)


def needs_a_graph(program: Values, function: ast.AST) -> bool:
    """Returns whether it calls something that TensorFlow refuses to run eagerly."""
    calls = (each for each in program.reached(function) if program.is_from(each, *FRAMEWORKS))
    return any(isinstance(each, ast.Call) and called(each) in _NEED_A_GRAPH for each in calls)


def dtype_for(program: Values, variable: ast.AST, kind: str) -> str | None:
    """Returns the dtype as which a function can take a Python number, or None if it cannot."""
    function = program.function(variable) or variable
    reads = [each for each in program.reads(variable) if each in ast.walk(function)]
    wanted = {each for read in reads for each in wanted_as(program, read)}
    if "python" in wanted or kind not in ("int", "float"):
        return None
    if kind == "float" or "float" in wanted:
        return "float64" if "float64" in ast.unparse(function) else "float32"
    return "int64" if "step" in wanted else "int32"


def _wants(program: Values, variable: ast.AST, depth: int) -> Iterator[str]:
    for read in program.reads(variable):
        yield from wanted_as(program, read, depth)


def wanted_as(program: Values, node: ast.AST, depth: int = 0) -> Iterator[str]:
    """Yields what is asked of a whole number there: "python", "float" or "step"."""
    for parent in program.ancestors(node):
        match parent:
            case ast.JoinedStr() | ast.BinOp(ast.Constant(str())) | ast.Assert():
                yield "python"
            case ast.BinOp(left, op, right):
                other = right if left is node else left
                is_whole = program.number(other) is not None and "." not in ast.unparse(other)
                is_size = "shape" in ast.unparse(other) or "len(" in ast.unparse(other)
                yield from ["float"] * (isinstance(op, ast.Div) or not (is_whole or is_size))
            case ast.keyword("step"):
                yield "step"
            case ast.Subscript(held, key) if key is node:
                yield from ["python"] * isinstance(
                    program.value(held), ast.List | ast.Dict | ast.ListComp
                )
                return
            case ast.Call() if (function := program.definition(parent)) and depth < _DEEPEST:
                for each in program.parameters(function):
                    is_given = program.given(parent, function, each.arg) is node
                    yield from _wants(program, each, depth + 1) if is_given else ()
                return
            case ast.Call():
                is_other = program.meaning(parent.func) and not program.is_from(parent, *FRAMEWORKS)
                is_builtin = receiver(parent) is None and called(parent) in _NEED_A_NUMBER
                yield from ["python"] * bool(is_other or is_builtin)
                return
            case ast.Assign(targets) if depth < _DEEPEST:
                for target in (e for each in targets for e in within(each, ast.Name)):
                    yield from _wants(program, target, depth + 1)
        if isinstance(parent, ast.stmt):
            return
        node = parent


def static_sizes(
    program: Values, function: ast.AST
) -> Iterator[tuple[ast.expr, ast.expr, int | None]]:
    """Yields each read of a size while tracing: its node, the tensor, and the axis if it is one."""
    for node in program.reached(function):
        whole: ast.expr
        match node:
            case ast.Call(ast.Name("len"), [tensor]):
                yield node, tensor, 0
                continue
            case ast.Attribute(tensor, "shape") if not program.meaning(tensor):
                whole = node
            case ast.Call(ast.Attribute(tensor, "get_shape")):
                whole = node
            case _:
                continue
        parent = program.parent(whole)
        if isinstance(parent, ast.Subscript) and not isinstance(parent.slice, ast.Slice):
            is_plain = ast.unparse(parent.slice).lstrip("-").isdigit()
            yield parent, tensor, int(ast.unparse(parent.slice)) if is_plain else None
        else:
            yield whole, tensor, None
