"""Finds the lines that can make shared memory of a given name."""

import ast
import re

from tensormedic.analysis.source.files import File, Sources, last_name
from tensormedic.recording.model import Place

SEGMENTS = ("SharedMemory", "ShareableList", "shm_open")
PYTHONS_PREFIX = "/dev/shm/psm_"  # of a segment that was given no name
_CALLS_BY_PREFIX = {"/SYSV": ("shmget", "SharedMemory"), "/memfd:": ("memfd_create",)}
_WRITES = re.compile(
    r"open|open_memmap|memmap|File|mkstemp|\w*TemporaryFile|\w+Writer|tofile|dump|copy\w*|move"
    r"|(?:im)?save\w*|(?:im)?write_?\w*|to_\w+|run|call|check_call|system"
)
_READ_MODES = ("r", "rb", "rt")


def places(sources: Sources, name: str) -> list[Place]:
    """Returns the lines that fit, those that can run again and again if there are any."""
    calls = [(file, node) for file, node in sources.nodes() if isinstance(node, ast.Call)]
    by_prefix = [v for prefix, v in _CALLS_BY_PREFIX.items() if name.startswith(prefix)]
    found = [each for each in calls if _creates(each[1], by_prefix[0] if by_prefix else SEGMENTS)]
    if not by_prefix and not name.startswith(PYTHONS_PREFIX):
        paths = _names_of_paths(sources)
        found += [each for each in calls if _writes(each[1]) and _mentions(each[1], paths)]
    repeated = [each for each in found if _can_repeat(*each)]
    return list(dict.fromkeys(file.place(call) for file, call in repeated or found))


def _can_repeat(file: File, call: ast.Call) -> bool:
    return bool(file.loops_around(call) or file.function_of(call))


def _creates(call: ast.Call, makers: tuple[str, ...]) -> bool:
    name = last_name(call.func)
    only_attaches = len(call.args) < 2 and {each.arg for each in call.keywords} <= {"name", "track"}
    return name in makers and not (name == "SharedMemory" and only_attaches)


def _writes(call: ast.Call) -> bool:
    name, given = last_name(call.func), [*call.args, *(each.value for each in call.keywords)]
    modes = [each.value for each in given if isinstance(each, ast.Constant)]
    is_bare_open = isinstance(call.func, ast.Name) and name == "open" and len(given) == 1
    return bool(_WRITES.fullmatch(name)) and not is_bare_open and set(modes).isdisjoint(_READ_MODES)


def _mentions(node: ast.AST, paths: set[str]) -> bool:
    return any(
        "/dev/shm" in str(each.value)
        if isinstance(each, ast.Constant)
        else isinstance(each, ast.Name | ast.Attribute) and last_name(each) in paths
        for each in ast.walk(node)
    )


def _names_of_paths(sources: Sources) -> set[str]:
    """Returns the variables whose values are made from "/dev/shm", at any remove."""
    assignments = [
        ({last_name(target) for target in node.targets} - {""}, node.value)
        for _, node in sources.nodes()
        if isinstance(node, ast.Assign)
    ]
    assignments += [
        ({last_name(node.optional_vars)}, node.context_expr)
        for _, node in sources.nodes()
        if isinstance(node, ast.withitem) and node.optional_vars
    ]
    # An open file is no path, and a write to it is no second maker.
    assignments = [
        (names, value)
        for names, value in assignments
        if not (isinstance(value, ast.Call) and _WRITES.fullmatch(last_name(value.func)))
    ]
    paths: set[str] = set()
    while (
        new := {n for names, value in assignments if _mentions(value, paths) for n in names} - paths
    ):
        paths |= new
    return paths
