"""Patches for lines that add ops to a graph in every pass."""

import ast
import re
from collections.abc import Iterator

from tensormedic.analysis.patch import Patch, Patches
from tensormedic.analysis.patches import hoisting
from tensormedic.analysis.patches.draft import Draft
from tensormedic.analysis.source.program import Comprehension, argument, called, receiver, within
from tensormedic.analysis.source.traced import FRAMEWORKS
from tensormedic.analysis.source.values import Values, Variable
from tensormedic.recording.model import Place

# These give values, or things that are already there, and add no op.
_RUNS = (
    "run",
    "eval",
    "get_value",
    "batch_get_value",
    "predict",
    "predict_on_batch",
    "get_weights",
)
_NO_OPS = (
    *_RUNS, "set_value", "Session", "get_session", "get_default_session", "get_default_graph",
    "trainable_variables", "global_variables", "get_collection", "load_checkpoint", "get_tensor",
    "latest_checkpoint", "Summary", "Value",
)  # fmt: skip
_OF_A_GRAPH = ("assign", "assign_add", "assign_sub", "minimize", "make_initializer", "get_next")
_TENSOR_ATTRIBUTES = ("input", "output", "inputs", "outputs", "weights", "trainable_weights")
_RANDOM = r"random|dropout|truncated_normal|multinomial|shuffle|get_variable$|\.layers\."
_IMPORTS = ("import_meta_graph", "import_graph_def")


def for_lines(program: Values, places: list[Place], version: tuple[int, ...]) -> Patches:
    """`places` are all the lines that add ops, the worst first."""
    statements = list(dict.fromkeys(filter(None, map(program.at, places))))
    if imports := program.calls_at(places[0], *_IMPORTS):
        return [_in_its_own_graph(program, imports[0])]
    v1 = "tensorflow.compat.v1" if version >= (2, 0) else "tensorflow"
    by_block: dict[ast.stmt, list[ast.stmt]] = {}
    for statement in statements:
        by_block.setdefault(program.block(statement)[0], []).append(statement)
    # One draft for all would be lost with any line of which there is doubt.
    sure = [each for each in by_block.values() if _built_once(program, [each], v1)]
    return [_built_once(program, sure, v1)] if sure and statements[0] in sure[0] else []


def _built_once(program: Values, blocks: list[list[ast.stmt]], v1: str) -> Patch | None:
    draft, told, built = Draft(program), [], []
    for statements in blocks:
        loads = [each for each in statements if _load(draft, each)]
        told += ["set variables with load, which adds no op"] * bool(loads)
        parts = [e for each in statements if each not in loads for e in _ops(program, each)]
        made = {e for each in parts for e in getattr(program.parent(each), "targets", ())}
        if any(_takes_values(program, each) for each in parts):
            _in_a_scratch_graph(draft, [program.statement(each) for each in parts], made, v1)
            told.append("run the ops that take only values in a graph that is then thrown away")
        elif parts:
            hoisting.once(draft, parts)
            told.append("build the ops once, and only run them in the loop")
        built += parts
    changes = _state_that_stays(program, built) or _seeds_that_move(program, blocks[0][0])
    return draft.patch("; ".join(dict.fromkeys(told)), changes)


def _seeds_that_move(program: Values, statement: ast.stmt) -> str | None:
    """In a seeded graph, a random op takes its seed from the number of ops built before it."""
    if not any(program.is_from(e, *FRAMEWORKS) for e in program.calls("set_random_seed")):
        return None
    for step in program.route(statement):
        start = program.statement([step, *program.loops(step)][-1])
        scope = program.function(step) or program.file(step).tree
        later = [each for each in scope.body if (each.end_lineno or 0) >= start.lineno]
        nodes = (node for each in later for node in program.reached(each))
        for call in (each for each in nodes if isinstance(each, ast.Call)):
            is_later = program.function(call) is not program.function(step) or (
                call.lineno >= start.lineno
            )  # fmt: skip
            if is_later and program.is_from(call, *FRAMEWORKS) and _draws(program, call):
                return f"the graph's seed then gives other random numbers at {program.where(call)}"
    return None


def _draws(program: Values, call: ast.Call) -> bool:
    is_random = re.search(_RANDOM, program.meaning(call.func).lower())
    return bool(is_random) and called(call) != "set_random_seed" and not argument(call, "seed")


def _state_that_stays(program: Values, parts: list[ast.expr]) -> str | None:
    """Says what an op that is built once remembers from run to run, where new ones did not."""
    calls = [each for part in parts for each in within(part, ast.Call)]
    names = set(map(called, calls))
    if "Saver" in names and any(map(program.repeats, program.calls("save"))):
        is_one_file = all(program.is_fixed(each) for each in program.calls("save"))
        return None if is_one_file else "one Saver keeps only its newest max_to_keep checkpoints"
    draws = any("random" in program.meaning(each.func) for each in calls)
    has_state = draws or not names.isdisjoint(
        ["minimize", "apply_gradients", "Variable", "get_next"]
    )
    return (
        "a random state, an optimizer or an iterator is no longer made anew" if has_state else None
    )


def _is_graph(program: Values, node: ast.AST, seen: set[ast.AST] | None = None) -> bool:
    """Returns whether it stands for a part of the graph, and not for a value."""
    seen = seen or set()
    seen.add(node)
    parts: list[ast.AST] = list(ast.iter_child_nodes(node))
    match node:
        case ast.Call() if called(node) in (*_RUNS, "get_tensor") or program.is_from(node, "numpy"):
            return False
        case ast.Call(ast.Name("len" | "int" | "float" | "range" | "next")):
            return False
        case ast.Call() if program.is_from(node, *FRAMEWORKS):
            return called(node) not in ("Session", "InteractiveSession")
        case ast.Call() if function := program.definition(node):
            parts = [*within(function, ast.Return)]
        case ast.Attribute(attr=name) if name in _TENSOR_ATTRIBUTES and not program.bindings(node):
            return True
        case ast.Name() | ast.Attribute():
            parts = [] if program.meaning(node) else [*program.origins(node)] or parts
    return any(_is_graph(program, each, seen) for each in parts if each not in seen)


def _ops(program: Values, node: ast.AST) -> Iterator[ast.expr]:
    """Yields the largest expressions in a statement that add ops."""
    for part in ast.iter_child_nodes(node):
        is_call = isinstance(part, ast.Call) and called(part) not in _NO_OPS and (
            program.is_from(part, *FRAMEWORKS) or called(part) in _OF_A_GRAPH
        )  # fmt: skip
        is_sum = isinstance(part, ast.BinOp | ast.UnaryOp) and _is_graph(program, part)
        if isinstance(part, ast.expr) and (is_call or is_sum):
            yield part
        elif not isinstance(part, ast.stmt):
            yield from _ops(program, part)


def _leaves(program: Values, code: ast.AST) -> Iterator[ast.expr]:
    """Yields what goes into some ops from outside TensorFlow's own calls."""
    for part in ast.iter_child_nodes(code):
        is_value = isinstance(part, ast.Call) and not _is_graph(program, part)
        if isinstance(part, ast.expr) and (is_value or isinstance(part, Variable)):
            yield from [part] * (not program.meaning(part))
        else:
            yield from _leaves(program, part)


def _takes_values(program: Values, part: ast.expr) -> bool:
    changing = (
        e for e in _leaves(program, part) if isinstance(e, ast.Call) or not program.is_fixed(e)
    )
    return any(not _is_graph(program, each) for each in changing)


def _load(draft: Draft, statement: ast.stmt) -> bool:
    """Rewrites `sess.run(variable.assign(value))`, also for a list of them."""
    program = draft.program
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(session, "run"), [fetch], [])):
            runner = program.text(session)
        case ast.Expr(ast.Call(ast.Attribute(fetch, "eval"), [], [])):
            runner = ""
        case _:
            return False
    loops = fetch.generators if isinstance(fetch, Comprehension) else []
    call = getattr(fetch, "elt", fetch)
    if not isinstance(call, ast.Call) or called(call) != "assign" or call.keywords:
        return False
    owner = [] if program.is_from(call, *FRAMEWORKS) else [receiver(call)]
    variable, value, *others = [*filter(None, owner), *call.args, call]
    if len(others) != 1 or _is_graph(program, value) or any(e.ifs for e in loops) or len(loops) > 1:
        return False
    line = (
        f"{program.text(variable)}.load({', '.join(filter(None, [program.text(value), runner]))})"
    )
    heads = [f"for {program.text(each.target)} in {program.text(each.iter)}:" for each in loops]
    draft.rewrite(statement, [*heads, "\t" * len(heads) + line])
    return True


def _in_a_scratch_graph(
    draft: Draft, statements: list[ast.stmt], made: set[ast.expr], v1: str
) -> None:
    """Ops that take only values need nothing of the program's own graph."""
    program, block = draft.program, draft.program.block(statements[0])
    reads = [program.statement(each) for target in made for each in program.reads(target)]
    if not set(statements + reads) <= set(block):
        draft.require(False)
        return
    places = list(map(block.index, statements + reads))
    nested, scratch = block[min(places) : max(places) + 1], draft.coin("scratch")
    runs = [each for each in within(nested, ast.Call) if called(each) in ("run", "eval")]
    for run in runs:
        own = {each for target in made for each in program.reads(target)}
        session = receiver(run) if called(run) == "run" else argument(run, "session")
        outside = [e for e in _leaves(program, run) if e is not run.func and e is not session]
        draft.require(not any(_is_graph(program, each) for each in outside if each not in own))
        if session is not None:
            draft.replace(session, scratch)
    leaves = [e for each in statements for op in _ops(program, each) for e in _leaves(program, op)]
    draft.require(
        not any(
            _is_graph(program, e)
            for e in leaves
            if made.isdisjoint(program.bindings(e) if isinstance(e, Variable) else ())
        )
    )
    draft.require(runs and all(e in statements + reads for e in nested if within(e, ast.Call)))
    graph, session_class = (draft.spell(f"{v1}.{each}", nested[0]) for each in ("Graph", "Session"))
    is_named = any(called(each) == "run" or argument(each, "session") for each in runs)
    draft.nest(
        nested, f"with {graph}().as_default(), {session_class}(){f' as {scratch}' * is_named}:"
    )


def _in_its_own_graph(program: Values, call: ast.Call) -> Patch | None:
    draft = Draft(program)
    withs = (each for each in program.ancestors(call) if isinstance(each, ast.With))
    for item in (each.items[0].context_expr for each in withs):
        if (
            isinstance(item, ast.Call)
            and called(item) == "Session"
            and not argument(item, "graph", 1)
        ):
            draft.surround(item, f"{draft.spell('tensorflow.Graph', item)}().as_default(), ")
    # A name such as "price:0" finds the first import's tensor, and will then find the latest's.
    changes = "a tensor that is fetched by name then comes from the latest import, not the first"
    return draft.patch("give each import a graph of its own, which is then freed", changes)
