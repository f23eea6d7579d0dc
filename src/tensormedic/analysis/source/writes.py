"""Finds whether the source writes into an array."""

import ast

from tensormedic.analysis.source.additions import names
from tensormedic.analysis.source.files import Sources, last_name
from tensormedic.recording.model import Holder

_FILLING_CALLS = ("copyto", "put", "readinto", "read_direct")


def is_written_to(path: str, sources: Sources) -> bool:
    """Returns whether the source assigns to a part of the array at a path, or gives it as `out`."""
    targets: list[ast.AST] = []
    for _, node in sources.nodes():
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            targets.append(node)
        elif isinstance(node, ast.keyword) and node.arg == "out":
            targets.append(node.value)
        elif isinstance(node, ast.Call) and last_name(node.func) in _FILLING_CALLS:
            targets += node.args[:1]
    return not _aliases(names(Holder(path))[-1], sources).isdisjoint(map(last_name, targets))


def _aliases(name: str, sources: Sources) -> set[str]:
    """Returns the name, and those that a loop, an assignment or a call binds to it."""
    functions = {e.name: e.args.args for _, e in sources.nodes() if isinstance(e, ast.FunctionDef)}
    found = {name}
    for _, node in sources.nodes():
        bound: list[ast.AST]
        match node:
            case ast.For(target, given) | ast.Assign([target, *_], given):
                bound, used = [target], [given]
            case ast.Call(function, used):
                bound = list(functions.get(last_name(function), ()))
            case _:
                continue
        if name in (last_name(each) for part in used for each in ast.walk(part)):
            whole = [each for each in bound if not isinstance(each, ast.Subscript)]
            parts = (each for part in whole for each in ast.walk(part))
            found |= {each.arg if isinstance(each, ast.arg) else last_name(each) for each in parts}
    return found - {""}
