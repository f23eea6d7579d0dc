"""Patches that give memory back: a close, a free or a collection."""

import ast

from tensormedic.analysis.patch import Patch
from tensormedic.analysis.patches.draft import Draft
from tensormedic.analysis.source import flow
from tensormedic.analysis.source.files import Function
from tensormedic.analysis.source.program import Loop, called, receiver, within
from tensormedic.analysis.source.values import Values

_LEAVING = (ast.Return, ast.Continue, ast.Break)
_COPYING = ("memset", "memmove", "string_at")


def _repeating(program: Values, node: ast.AST) -> Loop | Function | None:
    """Returns the loop that trains, else the outermost, else the function that a library calls."""
    route = list(program.route(node))
    loops = [each for step in route for each in program.loops(step)]
    training = (each for each in loops if flow.trains([each], program.sources))
    return next(training, loops[-1] if loops else program.function(route[-1]))


def collect(program: Values, node: ast.AST | None, python: tuple[int, ...]) -> Patch | None:
    draft = Draft(program)
    if node is not None and (owner := _repeating(program, node)):
        if python >= (3, 7) and isinstance(owner, Loop) and not program.repeats(owner):
            freeze = draft.spell("gc.freeze", owner)
            draft.before(
                owner, [f"{freeze}()  # collections then skip what exists now, and are quick"]
            )
        draft.at_top_of(owner, [f"{draft.spell('gc.collect', owner.body[0])}()"])
    return draft.patch("collect the cycles in each pass")


def trim_heap(program: Values, node: ast.AST | None) -> Patch | None:
    draft = Draft(program)
    if node is not None and (owner := _repeating(program, node)):
        library = draft.spell("ctypes.CDLL", owner.body[0])
        draft.at_top_of(owner, [f'{library}("libc.so.6").malloc_trim(0)'])
    return draft.patch("hand malloc's holes back to the system in each pass; this needs Linux")


def _at_the_end(draft: Draft, start: ast.stmt, lines: list[str], needs: set[str]) -> None:
    """Adds lines where the block of `start` is left. `needs` are the names that must outlast it."""
    block = draft.program.block(start)
    rest = block[block.index(start) + 1 :]
    exits = [e for kind in _LEAVING for e in within(rest, kind) if _leaves(draft.program, e, start)]
    if not exits:
        draft.after(block[-1], lines)
    elif exits == rest[-1:] and needs.isdisjoint(each.id for each in within(rest[-1], ast.Name)):
        draft.before(rest[-1], lines)
    else:
        draft.nest(rest, "try:", ["finally:", *(f"\t{each}" for each in lines)])


def _leaves(program: Values, jump: ast.AST, start: ast.stmt) -> bool:
    is_outer = isinstance(jump, ast.Return) or program.loops(jump) == program.loops(start)
    return is_outer and program.function(jump) is program.function(start)


def _local(program: Values, statement: ast.stmt | None) -> tuple[ast.Name, list[ast.expr]] | None:
    """Returns the variable that a statement sets, and its reads, if all follow in its block."""
    match statement:
        case ast.Assign([(ast.Name() as name) | ast.Tuple([ast.Name() as name, *_])], ast.Call()):
            block, reads = program.block(statement), program.reads(name)
            later = set(within(block[block.index(statement) + 1 :], ast.expr))
            return (name, reads) if later.issuperset(reads) else None
    return None


def _escapes(program: Values, read: ast.expr) -> bool:
    """Returns whether what is read may be kept: returned, stored, or added to a container."""
    parent = program.parent(read)
    parent = program.parent(parent) if isinstance(parent, ast.keyword) else parent
    if isinstance(parent, ast.Call):
        return called(parent) in ("append", "add", "put") or called(parent)[:1].isupper()
    return not isinstance(parent, ast.Attribute | ast.withitem)


def close(program: Values, statement: ast.stmt | None, closer: str) -> Patch | None:
    draft, local = Draft(program), _local(program, statement)
    if statement is None or local is None or any(_escapes(program, each) for each in local[1]):
        return None
    _at_the_end(draft, statement, [f"{local[0].id}.{closer}()"], {local[0].id})
    return draft.patch(f"{closer} each {local[0].id} when it is done with")


def close_figure(program: Values, statement: ast.stmt | None) -> Patch | None:
    if statement is None:
        return None
    draft, local = Draft(program), _local(program, statement)
    is_named = any(called(each) in ("figure", "subplots") for each in within(statement, ast.Call))
    figure, reads = (local[0].id, local[1]) if local and is_named else ("", [])
    draft.require(not any(isinstance(program.parent(each), ast.Return) for each in reads))
    own = within(program.block(statement), ast.Call)
    outputs = [
        each for each in program.calls("savefig", "show") if program.is_from(each, "matplotlib")
    ]
    later = [each for each in outputs if each not in own]
    # If another function saves the figure, it must still be open there.
    draft.require(not later or any(called(each) in ("savefig", "show") for each in own))
    closing, collecting = (
        draft.spell(e, statement) for e in ("matplotlib.pyplot.close", "gc.collect")
    )
    _at_the_end(
        draft, statement, [f"{closing}({figure})", f"{collecting}()"], {closing.partition(".")[0]}
    )
    shows = [program.where(each) for each in later if called(each) == "show"]
    changes = f"{shows[0]} no longer shows these figures" if shows else None
    return draft.patch("close each figure when it is done with", changes)


def free(program: Values, statement: ast.stmt | None) -> Patch | None:
    """Frees a block of malloc's, if its address goes only to calls that copy."""
    draft, local = Draft(program), _local(program, statement)
    if not isinstance(statement, ast.Assign) or local is None:
        return None
    assert isinstance(statement.value, ast.Call)
    library = receiver(statement.value)
    calls = [program.parent(each) for each in local[1]]
    draft.require(called(statement.value) in ("malloc", "calloc") and library)
    draft.require(all(isinstance(e, ast.Call) and called(e) in _COPYING for e in calls))
    pointer = f"{draft.spell('ctypes.c_void_p', statement)}({local[0].id})"
    line = f"{program.text(library or statement)}.free({pointer})"
    _at_the_end(draft, statement, [line], {local[0].id})
    return draft.patch(f"free each {local[0].id} when it is done with")


def reset_tape(program: Values, gradients: list[ast.Call]) -> Patch | None:
    draft = Draft(program)
    for call in gradients[-1:]:
        tape, statement = program.text(receiver(call) or call), program.statement(call)
        paused = [e for e in program.ancestors(call) if isinstance(e, ast.With)]
        paused = [
            e
            for e in paused
            if f"{tape}.stop_recording()" in map(program.text, (i.context_expr for i in e.items))
        ]
        draft.after([statement, *paused][-1], [f"{tape}.reset()"])
        draft.require(not program.calls("watch") and len(program.calls("gradient")) == 1)
    changes = "a gradient then no longer reaches back beyond the last one that was taken"
    return draft.patch("empty the tape after each gradient", changes)


def empty_first(program: Values, calls: list[ast.Call], keeper: str, emptier: str) -> Patch | None:
    """Empties a library's object, such as a plot's axes, before it is added to again."""
    draft = Draft(program)
    owners = [e for e in map(receiver, calls) if e and program.text(e).rpartition(".")[2] == keeper]
    for owner in owners[:1] if emptier else ():
        draft.before(program.statement(owner), [f"{program.text(owner)}.{emptier}()"])
    return draft.patch(f"empty {keeper} before it is added to", "it then holds only the latest")
