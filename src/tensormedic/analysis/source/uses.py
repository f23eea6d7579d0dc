"""Finds how the program uses a container, which decides what may be dropped from it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tensormedic.analysis.source.additions import grown_by
from tensormedic.analysis.source.program import Comprehension, called, receiver
from tensormedic.analysis.source.values import Values, Variable

Kind = Literal["add", "length", "newest", "oldest", "index", "member", "whole"]

REDUCERS = frozenset([
    "mean", "sum", "max", "min", "std", "var", "median", "average", "percentile", "norm", "float",
    "reduce_mean", "reduce_sum", "reduce_max", "reduce_min", "argmax", "argmin", "item",
])  # fmt: skip
# What these give or write has no length that other data must match.
_ENDS = REDUCERS | {
    "len", "print", "format", "info", "debug", "save", "savez", "savez_compressed", "savetxt",
    "dump", "dumps", "mimsave", "sample", "choice", "choices", "hist", "to_csv", "get",
    "pop", "popleft",
}  # fmt: skip
_TAKE_OBJECTS = ("dump", "dumps", "save", "vars", "asdict", "getattr")
_DEEPEST = 4


@dataclass(frozen=True)
class Use:
    """`node` stands for the container. `detail` is the count of items read, or the index."""

    kind: Kind
    node: ast.expr
    detail: ast.expr | None = None


def of(program: Values, container: ast.expr) -> list[Use]:
    """Returns its uses in all files, also under other names and inside the user's functions."""
    keys: list[ast.expr] = []
    while (step := _lookup(container)) is not None:
        container, keys = step[0], [step[1], *keys]
    if not isinstance(container, Variable):
        return [Use("whole", container)]
    named = dict.fromkeys(_of_variable(program, container, keys, set()))
    return [*named, *(Use("whole", each) for each in _unnamed(program, container))]


def _unnamed(program: Values, variable: Variable) -> list[ast.expr]:
    """Returns the code that may read it without its name, as a pickle of its object does."""
    if isinstance(variable, ast.Name):
        calls = program.calls("globals", "locals", "dump_session")
        return [e for e in calls if not isinstance(program.parent(e), ast.Compare)]
    given = [e.args[0] for e in program.calls(*_TAKE_OBJECTS) if _may_read(e, variable.attr)]
    given += [each.value for each in program.all(ast.Attribute) if each.attr == "__dict__"]
    return [each for each in given if _holds_an_object(program, each)]


def _may_read(call: ast.Call, attribute: str) -> bool:
    match called(call), call.args:
        case "getattr", [_, ast.Constant(name), *_]:
            return name == attribute
    return bool(call.args)


def _holds_an_object(program: Values, node: ast.AST | None, depth: int = 0) -> bool:
    """Returns whether it is, or directly contains, an instance of one of the user's classes."""
    parts: list[ast.expr | None] = []
    match node:
        case ast.Name("self"):
            return True
        case ast.Call() if called(node) in (each.name for each in program.all(ast.ClassDef)):
            return True
        case ast.Name() | ast.Attribute():
            parts = program.values(node)
        case ast.Dict(values=items) | ast.List(items) | ast.Tuple(items):
            parts = [*items]
    return depth < _DEEPEST and any(_holds_an_object(program, each, depth + 1) for each in parts)


def _lookup(node: ast.AST | None) -> tuple[ast.expr, ast.expr] | None:
    """Returns the table and the key of `table[key]` or `table.setdefault(key, [])`."""
    match node:
        case ast.Subscript(table, key) | ast.Call(
            ast.Attribute(table, "setdefault" | "get"), [key, *_]
        ):
            return table, key
    return None


def _of_variable(
    program: Values, variable: ast.AST, keys: list[ast.expr], seen: set[ast.AST]
) -> Iterator[Use]:
    if variable in seen:
        return
    seen.update(program.mentions(variable))
    for value in program.values(variable):
        yield from _of_variable(program, value, keys, seen) if isinstance(value, Variable) else ()
    for node in program.reads(variable):
        yield from _of_read(program, node, keys, seen)


def _of_read(
    program: Values, node: ast.expr, keys: list[ast.expr], seen: set[ast.AST]
) -> Iterator[Use]:
    parent = program.parent(node)
    outer = program.parent(parent) if isinstance(parent, ast.Attribute) else parent
    if (other := _other_name(program, node)) is not None:
        yield from _of_variable(program, other, keys, seen)
    elif not keys:
        yield from filter(None, [_classified(program, node)])
    elif isinstance(outer, ast.expr) and (step := _lookup(outer)) and step[0] is node:
        pair = step[1], keys[0]
        is_another = (
            all(isinstance(e, ast.Constant) for e in pair) and len(set(map(ast.dump, pair))) > 1
        )
        is_set_up = isinstance(getattr(outer, "ctx", None), ast.Store)
        yield from () if is_another or is_set_up else _of_read(program, outer, keys[1:], seen)
    elif not isinstance(parent, ast.Compare):
        yield Use("whole", node)


def _other_name(program: Values, node: ast.expr) -> ast.AST | None:
    """Returns the variable or the parameter that the node is handed to."""
    parent = program.parent(node)
    call = program.parent(parent) if isinstance(parent, ast.keyword) else parent
    match call:
        case ast.Assign([ast.Name() | ast.Attribute() as target]):
            return target
        case ast.Call() if function := program.definition(call):
            listed = [*function.args.args, *function.args.kwonlyargs]
            return next((e for e in listed if program.given(call, function, e.arg) is node), None)
    return None


def _classified(program: Values, node: ast.expr) -> Use | None:
    parent = program.parent(node)
    around = [each for each in program.ancestors(node)[:3] if isinstance(each, ast.Call | ast.stmt)]
    if any(node is held for each in around for held, _ in grown_by(each)):
        return Use("add", node, parent.slice if isinstance(parent, ast.Subscript) else None)
    match parent:
        case ast.If() | ast.While() | ast.IfExp(test=ast.Name()) | ast.UnaryOp(ast.Not()):
            return None if getattr(parent, "test", node) is node else Use("whole", node)
        case ast.Call(ast.Name("len")):
            return Use("length", node)
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[held]) if held is node:
            return Use("member", node)
        case ast.Subscript(held, key, ast.Load()) if held is node:
            return indexed(node, key)
        case ast.Attribute(attr="clear"):
            return None
        case ast.BinOp(held, ast.Add(), ast.List()) if held is node:  # `items = items + [item]`
            targets = getattr(program.parent(parent), "targets", ())
            if ast.unparse(node) in map(ast.unparse, targets):
                return Use("add", node)
    return Use("whole", node)


def indexed(node: ast.expr, key: ast.expr) -> Use:
    match key:
        case ast.UnaryOp(ast.USub(), count):
            return Use("newest", node, count)
        case ast.Slice(ast.UnaryOp(ast.USub(), count), None | ast.UnaryOp(ast.USub()), None):
            return Use("newest", node, count)
        case ast.Constant(int(place)):
            return Use("oldest", node, ast.Constant(place + 1))
        case ast.Slice(None | ast.Constant(), ast.Constant() | ast.Name() as count, None):
            return Use("oldest", node, count)
        case ast.Slice():
            return Use("whole", node)
    return Use("index", node, key)


def partners(program: Values, node: ast.AST, depth: int = 0) -> Iterator[ast.expr]:
    """Yields the data that the value of a node meets, and whose length it may have to match."""
    for parent in program.ancestors(node):
        met: list[ast.expr] = []
        match parent:
            case ast.Call() if called(parent) in _ENDS:
                return
            case ast.Call():
                met = [*parent.args, *(e.value for e in parent.keywords if e.arg in ("x", "y"))]
                met = met if receiver(parent) is not node and parent.func is not node else []
            case ast.BinOp(ast.Constant(str())) | ast.JoinedStr() | ast.For():
                return
            case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
                met = [left, right]
            case ast.Dict(values=values) if "DataFrame" in ast.unparse(program.statement(parent)):
                met = values
            case ast.Subscript(slice=ast.Constant() | ast.UnaryOp()) | ast.Attribute(attr="shape"):
                return
            case ast.Assign(targets) if depth < _DEEPEST:
                named = [e for each in targets for e in ast.walk(each) if isinstance(e, Variable)]
                stored = [each for each in named if isinstance(each.ctx, ast.Store)]
                for read in (e for each in stored for e in program.reads(each)):
                    is_earlier = program.statement(read) is parent
                    yield from () if is_earlier else partners(program, read, depth + 1)
            case ast.Return() if depth < _DEEPEST:
                for call in program.callers(program.function(parent) or parent):
                    yield from partners(program, call, depth + 1)
        yield from (each for each in met if each is not node and not _is_plain(program, each))
        if isinstance(parent, ast.stmt):
            return
        is_item = isinstance(parent, Comprehension) and not isinstance(node, ast.comprehension)
        if is_item:
            return
        node = parent


def _is_plain(program: Values, node: ast.expr) -> bool:
    is_reduced = isinstance(node, ast.Call) and called(node) in _ENDS
    return is_reduced or program.is_constant(node) or bool(program.meaning(node))
