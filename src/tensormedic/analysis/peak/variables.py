"""Names the user's variables in a peak, and finds the lines that made them."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from tensormedic.analysis import words
from tensormedic.analysis.peak.peak import Origin, Part
from tensormedic.analysis.peak.rises import Rise
from tensormedic.analysis.source import additions
from tensormedic.analysis.source.files import Function, Sources, last_name
from tensormedic.recording.model import Place, Variable

# A line has made a variable if it took at least this part of its size.
_MAKERS_SHARE = 0.3
_CALLS_FOLLOWED = 2


def part(variable: Variable, size: int, origins: tuple[Origin, ...], is_new: bool = False) -> Part:
    return Part(f"{'the new ' * is_new}{describe(variable)}", "variable", size, origins, variable)


def describe(variable: Variable) -> str:
    layout = f"{variable.dtype} {variable.shape}" if variable.dtype else ""
    if variable.length is not None:
        items = f"{variable.type} of {words.counted(variable.length, 'item')}"
        return f"{variable.path}: {items}{f', such as {layout}' if layout else ''}"
    is_bare = variable.type in ("ndarray", "EagerTensor") and layout
    kept = layout if is_bare else f"{variable.type} with {layout}" if layout else variable.type
    return f"{variable.path}: {kept}"


def name(variable: Variable) -> str:
    """Returns the last name on its path, as the source spells it."""
    return str(re.findall(r"\w+", "_ " + re.sub(r"\[[^\]]*\]", "", variable.path))[-1])


def bindings(variable: Variable, sources: Sources) -> set[Place]:
    """Returns the statements that assign to the variable or fill it, also under an earlier name."""
    wanted = name(variable)
    function = re.search(r"(\w+)\.<locals>\.\w+$", variable.path)
    scope = function[1] if function else "<module>" if variable.path == wanted else None
    return _bindings(wanted, scope, sources, _CALLS_FOLLOWED)


def _bindings(wanted: str, scope: str | None, sources: Sources, depth: int) -> set[Place]:
    every = [
        (sources.statement_start(file.place(node)), node)
        for file in sources.files()
        if wanted in file.names
        for node in ast.walk(file.tree)
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Call)
        if wanted in map(last_name, _targets(node)) and not _is_empty(getattr(node, "value", None))
    ]
    own = [each for each in every if each[0].function == scope] or every
    found = {place for place, _ in own}
    for _, node in own if depth else ():
        for function, returned in _returned_as(wanted, node, sources):
            found |= _bindings(returned, function, sources, depth - 1)
    return found


def _returned_as(wanted: str, node: ast.AST, sources: Sources) -> Iterator[tuple[str, str]]:
    """Yields the user's function that an assignment calls, with its own name for the value."""
    if not isinstance(node, ast.Assign) or not isinstance(node.value, ast.Call):
        return
    called, targets = last_name(node.value.func), getattr(node.targets[0], "elts", node.targets)
    functions = [e for _, e in sources.nodes() if isinstance(e, Function) and e.name == called]
    for each in (inner for function in functions for inner in ast.walk(function)):
        if isinstance(each, ast.Return) and each.value:
            values = getattr(each.value, "elts", [each.value])
            for target, value in zip(targets, values, strict=False):
                if last_name(target) == wanted and isinstance(value, ast.Name):
                    yield called, value.id


def _is_empty(value: ast.AST | None) -> bool:
    """Returns true for what only prepares a variable, such as `None`, `[]` or `[], []`."""
    if isinstance(value, ast.List | ast.Tuple):
        return all(map(_is_empty, value.elts))
    if isinstance(value, ast.Dict):
        return all(map(_is_empty, value.values))
    return isinstance(value, ast.Constant)


def _targets(node: ast.AST) -> list[ast.AST]:
    assigned = getattr(node, "targets", [node.target] if hasattr(node, "target") else [])
    unpacked = [each for target in assigned for each in getattr(target, "elts", [target])]
    nested = [each for target in unpacked for each in getattr(target, "elts", [target])]
    return [*nested, *(container for container, _ in additions.grown_by(node))]


def is_under(rise: Rise, places: set[Place]) -> bool:
    lines = {(each.file, each.line) for each in places}
    return any((each.file, each.line) in lines for each in rise.spot.stack)


def origins(
    size: int, bound_at: set[Place], rises: list[Rise], stack: tuple[Place, ...] = ()
) -> tuple[Origin, ...]:
    """Returns the lines that were seen to make it, the latest first, and then those that can."""
    taken: Counter[Place] = Counter()
    for rise in reversed(rises):
        if rise.place and is_under(rise, bound_at):
            taken[rise.place] += rise.bytes
    seen = [each for each, total in taken.items() if total >= _MAKERS_SHARE * size]
    return (*(Origin(each, True) for each in seen), *written_origins(bound_at - set(seen), stack))


def written_origins(bound_at: set[Place], stack: tuple[Place, ...]) -> tuple[Origin, ...]:
    """Returns the lines that the source has for it, without those that are yet to run."""
    running = {(each.file, each.function): each.line for each in stack}
    ran = [e for e in bound_at if e.line <= running.get((e.file, e.function), e.line)]
    return tuple(Origin(each, False) for each in sorted(ran, reverse=True))
