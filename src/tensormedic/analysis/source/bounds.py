"""Finds how many items a holder can have, so that a buffer caught filling is not called a leak."""

import ast
from collections.abc import Iterable
from math import inf

from tensormedic.analysis.source.additions import ADD_MANY, Addition, grown_by
from tensormedic.analysis.source.files import File, last_name
from tensormedic.recording.model import Holder, Place

_REMOVERS = frozenset(["pop", "popleft", "popitem", "clear", "remove", "heappop", "heapreplace"])
_MANY = 1000  # stands for a number of items that the source does not give
# A census can fall between an addition and its trim.
_OVERSHOOT = 1.05
_LARGEST_BOUND = 10**18


def bound(holder: Holder, addition: Addition | None) -> int | None:
    """Returns the most items that the holder can have, by its own bound or by the code's trims."""
    if holder.bound is not None:
        return holder.bound
    if holder.type == "deque" and holder.limits.get("maxsize", 0) > 0:
        return holder.limits["maxsize"]
    if holder.item == "LogRecord" and "capacity" in holder.limits:  # a logging.MemoryHandler
        return holder.limits["capacity"]
    if addition is None:
        return None
    for limit in enforced_limits(addition):
        value = _value(limit, holder, addition.file)
        # A bound that was passed long ago is not one.
        if value is not None and max(holder.length.values, default=inf) <= _OVERSHOOT * value + 1:
            return value
    return None


def unknown_bound(holder: Holder, addition: Addition | None) -> str | None:
    """Returns the setting at which the code trims the holder, if its value was not found."""
    for limit in enforced_limits(addition) if addition else ():
        is_setting = isinstance(limit, ast.Name | ast.Attribute | ast.Subscript)
        if addition and is_setting and _value(limit, holder, addition.file) is None:
            return ast.unparse(limit)
    return None


def enforced_limits(addition: Addition) -> list[ast.expr]:
    """Returns the lengths at which the code trims the holder, if the trims keep up with it."""
    file, name, limits = addition.file, addition.name, []
    scope = file.function_of(addition.node) or file.tree
    for node in ast.walk(scope):
        limits += _kept_by_slice(node, name)
        if isinstance(node, ast.If | ast.While) and (limit := _length_test(node, addition)):
            loops = [e for e in file.loops_around(node) if e in file.loops_around(addition.node)]
            is_guard = addition.node in ast.walk(node)
            gain = _gain_when_full(node, addition)
            keeps_up = sum(_gain_when_full(e, addition) for e in [*loops, scope][0].body) <= 0
            if (is_guard or gain < 0) and (gain <= -_MANY or keeps_up):
                limits.append(limit)
    return limits


def _kept_by_slice(node: ast.AST, name: str) -> list[ast.expr]:
    """Returns `n` for `del items[:-n]`, and for `items = items[-n:]`."""
    match node:
        case ast.Delete(targets=[ast.Subscript(value=held, slice=ast.Slice(upper=edge)), *_]):
            is_trim = True
        case ast.Assign([target, *_], ast.Subscript(value=held, slice=ast.Slice(lower=edge))):
            is_trim = last_name(target) == name
        case _:
            return []
    is_trim = is_trim and last_name(held) == name
    return [edge.operand] if is_trim and isinstance(edge, ast.UnaryOp) else []


def _length_test(node: ast.If | ast.While, addition: Addition) -> ast.expr | None:
    """Returns the limit in a test of the holder's length, or of one that always has its length."""
    match node.test:
        case ast.Compare(ast.Call(ast.Name("len"), [held]), [_], [limit]):
            is_own = last_name(held) == addition.name
            return limit if is_own or _is_parallel(last_name(held), node, addition) else None
    return None


def _is_parallel(other: str, trim: ast.If | ast.While, addition: Addition) -> bool:
    """Returns whether one block adds as much to both containers, and the trim takes as much."""
    lineage = [addition.node, *addition.file.ancestors(addition.node)]
    statement = next(each for each in lineage if isinstance(each, ast.stmt))
    around = next(addition.file.ancestors(statement))
    blocks = [part for _, part in ast.iter_fields(around) if isinstance(part, list)]
    block = next(each for each in blocks if statement in each)
    simple = [each for each in block if not hasattr(each, "body")]

    def gains(name: str) -> list[int]:
        parts = (simple, [*trim.body, *trim.orelse])
        return [sum(_own_gain(e, name, False) for s in part for e in ast.walk(s)) for part in parts]

    own = gains(addition.name)
    return own == gains(other) and own[1] < 0


def _gain_when_full(node: ast.AST, addition: Addition) -> int:
    """Returns the most items that some code can add, less those it removes, once past the limit."""
    name = addition.name

    def total(nodes: Iterable[ast.AST]) -> int:
        return sum(_gain_when_full(each, addition) for each in nodes)

    is_trim = isinstance(node, ast.If | ast.While) and _length_test(node, addition)
    match node:
        case ast.If(ast.Compare(ops=[op])) | ast.While(ast.Compare(ops=[op])) if is_trim:
            gain = total(node.orelse if isinstance(op, ast.Lt | ast.LtE | ast.NotEq) else node.body)
            return gain * (_MANY if isinstance(node, ast.While) else 1)
        case ast.If():
            return max(total(node.body), total(node.orelse))
        case ast.For() | ast.While():
            return total(node.body) * _MANY
    return _own_gain(node, name, addition.keyed) + total(ast.iter_child_nodes(node))


def _own_gain(node: ast.AST, name: str, is_keyed: bool) -> int:
    if _removes(node, name):
        match node:
            case ast.Delete([ast.Subscript(slice=ast.Slice(upper=ast.Constant(int(count))))]):
                return -count
            case ast.Assign(value=ast.Subscript(slice=ast.Slice(lower=ast.Constant(int(count))))):
                return -count
        is_whole = any(
            isinstance(each, ast.Slice | ast.Assign) or getattr(each, "attr", "") == "clear"
            for each in ast.walk(node)
        )
        return -_MANY * _MANY if is_whole else -1
    # In a list, `items[index] = item` only replaces one.
    if not any(last_name(c) == name and is_keyed >= keyed for c, keyed in grown_by(node)):
        return 0
    match node:
        case ast.Call(ast.Attribute(attr=method), [added, *_]) if method in ADD_MANY:
            return len(getattr(added, "elts", range(_MANY)))
        case ast.AugAssign(value=added):
            return len(getattr(added, "elts", range(_MANY)))
    return 1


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
    """Works out a whole number from literals, constants and the settings that the probe saw."""
    match node:
        case ast.Constant(value=int() | float() as number) if abs(number) < _LARGEST_BOUND:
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
    """Returns a line that may let go of the holder's items, as at the end of each epoch."""
    if addition is None:
        return None
    file, name = addition.file, addition.name
    function = file.function_of(addition.node)
    is_local = function is not None and f"{function.name}.<locals>.{name}" == holder.path
    scope = function if function and is_local else file.tree
    resets = [e for e in ast.walk(scope) if _removes(e, name) and not _lags_behind(e, addition)]
    for node in resets:
        assert isinstance(node, ast.stmt | ast.expr)
        around = file.function_of(node)
        is_setup = isinstance(node, ast.Assign) and (
            len(resets) == 1 or around is None or around.name == "__init__"
        )
        if node is not addition.node and (not is_setup or file.loops_around(node)):
            return file.place(node)
    if function is not None and is_local:  # the variable ends with each call of its function
        calls = (node for node in ast.walk(file.tree) if isinstance(node, ast.Call))
        repeated = (e for e in calls if last_name(e.func) == function.name and file.loops_around(e))
        return next(map(file.place, repeated), None)
    return None


def _lags_behind(removal: ast.AST, addition: Addition) -> bool:
    """Returns whether it takes a few items in the loop that adds, and so cannot empty it later."""
    loop, own = (addition.file.loops_around(each)[:1] for each in (removal, addition.node))
    return bool(loop) and loop == own and _own_gain(removal, addition.name, False) > -_MANY
