"""Finds how many items a holder can have, so that a buffer caught filling is not called a leak."""

import ast
from itertools import pairwise

from tensormedic.analysis.source.additions import Addition
from tensormedic.analysis.source.files import File, last_name
from tensormedic.recording.model import Holder, Place

_REMOVERS = frozenset(["pop", "popleft", "popitem", "clear", "remove", "heappop", "heapreplace"])


def bound(holder: Holder, addition: Addition | None) -> int | None:
    """The most items that the holder can have: its own bound, or one that the code enforces."""
    if holder.bound is not None:
        return holder.bound
    if holder.type == "deque" and holder.limits.get("maxsize", 0) > 0:
        return holder.limits["maxsize"]
    if holder.item == "LogRecord" and "capacity" in holder.limits:  # a logging.MemoryHandler
        return holder.limits["capacity"]
    if addition is None:
        return None
    for limit in _enforced_limits(addition):
        value = _value(limit, holder, addition.file)
        # A bound that was passed long ago is not one.
        if value is not None and holder.length and max(holder.length.values) <= 1.05 * value + 1:
            return value
    return None


def unknown_bound(holder: Holder, addition: Addition | None) -> str | None:
    """The setting at which the code trims the holder, where its value could not be found."""
    for limit in _enforced_limits(addition) if addition else ():
        is_setting = isinstance(limit, ast.Name | ast.Attribute | ast.Subscript)
        if addition and is_setting and _value(limit, holder, addition.file) is None:
            return ast.unparse(limit)
    return None


def _enforced_limits(addition: Addition) -> list[ast.expr]:
    scope = addition.file.function_of(addition.node) or addition.file.tree
    found = (_enforced_limit(node, _name(addition), addition) for node in ast.walk(scope))
    return list(filter(None, found))


def _enforced_limit(node: ast.AST, name: str, addition: Addition) -> ast.expr | None:
    match node:
        case ast.If(test=test) | ast.While(test=test):
            pass
        case ast.Subscript(value=held, slice=ast.Slice(lower=low, upper=high), ctx=context) if (
            last_name(held) == name
        ):
            # `del items[:-n]`, or `items = items[-n:]`
            edge = high if isinstance(context, ast.Del) else low
            parent = next(addition.file.ancestors(node))
            trims = isinstance(context, ast.Del) or (
                isinstance(parent, ast.Assign) and last_name(parent.targets[0]) == name
            )
            negative = isinstance(edge, ast.UnaryOp) and isinstance(edge.op, ast.USub)
            return edge.operand if trims and negative and isinstance(edge, ast.UnaryOp) else None
        case _:
            return None
    match test:
        case ast.Compare(
            left=ast.Call(func=ast.Name(id="len"), args=[held]), ops=[operator], comparators=[limit]
        ) if last_name(held) == name:
            below = isinstance(operator, ast.Lt | ast.LtE)
            guarded = [
                each
                for branch in (node.body if below else node.orelse)
                for each in ast.walk(branch)
            ]
            removes = any(_removes(each, name) for each in ast.walk(node))
            return limit if addition.node in guarded or removes else None
    return None


def _removes(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr=method, value=held)) if method in _REMOVERS:
            return last_name(held) == name
        case ast.Delete(targets=targets):
            return any(last_name(target) == name for target in targets)
        case ast.Assign(targets=targets):
            parts = [part for target in targets for part in getattr(target, "elts", [target])]
            return any(last_name(p) == name and not isinstance(p, ast.Subscript) for p in parts)
    return False


def _value(node: ast.expr, holder: Holder, file: File, depth: int = 0) -> int | None:
    """A whole number, from literals, the file's constants, or the settings that the probe saw."""
    match node:
        case ast.Constant(value=int() | float() as number) if abs(number) < 1e18:
            return int(number)
        case ast.Call(func=ast.Name(id="int"), args=[inner]):
            return _value(inner, holder, file, depth)
        case ast.Attribute(attr=name) if name in holder.limits:
            return holder.limits[name]
        case (
            ast.Name(id=name)
            | ast.Attribute(attr=name)
            | ast.Subscript(slice=ast.Constant(value=str() as name))
        ) if name in holder.settings:
            return holder.settings[name]
        case ast.BinOp(left=left, op=ast.Mult() | ast.Pow() as operator, right=right):
            a, b = (_value(side, holder, file, depth) for side in (left, right))
            if a is None or b is None:
                return None
            return a * b if isinstance(operator, ast.Mult) else (a**b if 0 <= b < 64 else None)
        case ast.Name(id=name) | ast.Attribute(attr=name) if depth < 3:
            assigned = _assigned_to(name, file)
            return _value(assigned[0], holder, file, depth + 1) if len(assigned) == 1 else None
    return None


def _assigned_to(name: str, file: File) -> list[ast.expr]:
    values = []
    for node in ast.walk(file.tree):
        for target in node.targets if isinstance(node, ast.Assign) else ():
            assert isinstance(node, ast.Assign)
            pairs = [(target, node.value)]
            if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                pairs = list(zip(target.elts, node.value.elts, strict=False))
            values += [value for each, value in pairs if last_name(each) == name]
    return values


def emptied_at(holder: Holder, addition: Addition | None) -> Place | None:
    """A line that may let go of the holder's items, as at the end of each epoch."""
    if addition is None:
        return None
    file, name = addition.file, _name(addition)
    function = file.function_of(addition.node)
    is_local = function is not None and f"{function.name}.<locals>.{name}" == holder.path
    resets = [
        n for n in ast.walk(function if function and is_local else file.tree) if _removes(n, name)
    ]
    for node in resets:
        assert isinstance(node, ast.stmt | ast.expr)
        around = file.function_of(node)
        is_setup = isinstance(node, ast.Assign) and (
            len(resets) == 1 or around is None or around.name == "__init__"
        )
        if node is not addition.node and (not is_setup or _is_in_loop(node, file)):
            return file.place(node)
    if function is not None and is_local:  # the variable ends with each call of its function
        calls = [
            n
            for n in ast.walk(file.tree)
            if isinstance(n, ast.Call) and last_name(n.func) == function.name
        ]
        return next((file.place(call) for call in calls if _is_in_loop(call, file)), None)
    return None


def _is_in_loop(node: ast.AST, file: File) -> bool:
    """In the body of a loop, and not in its header."""
    lineage = [node, *file.ancestors(node)]
    return any(
        isinstance(outer, ast.For | ast.While) and inner in outer.body
        for inner, outer in pairwise(lineage)
    )


def _name(addition: Addition) -> str:
    return last_name(ast.parse(addition.container, mode="eval").body)
