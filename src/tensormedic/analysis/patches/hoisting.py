"""Moves code that gives the same thing each time to where it runs once."""

import ast
import re

from tensormedic.analysis.patches.draft import Draft
from tensormedic.analysis.source import changes, traced
from tensormedic.analysis.source.program import Loop, called, within
from tensormedic.analysis.source.values import Values, Variable

_UNHASHABLE = ast.List | ast.ListComp | ast.Dict | ast.DictComp


def once(draft: Draft, parts: list[ast.expr]) -> None:
    """Has each expression worked out once, and reused. A later one may build on an earlier."""
    program = draft.program
    moved: set[ast.AST] = set()
    for part in sorted(parts, key=lambda each: (each.lineno, each.col_offset)):
        statement = program.statement(part)
        anchor = _anchor(program, part, moved)
        match statement:
            case _ if anchor is None:
                cached(draft, part, may_take_arrays=True)
                continue
            case ast.Assign([ast.Name() as name], value) if value is part and (
                len(program.bindings(name)) == 1 and _is_free_at(program, name, anchor)
            ):  # fmt: skip
                moved.add(name)
                lines = draft.lift(statement)
            case _:
                coined = draft.coin(_name_for(part))
                lines = [f"{coined} = {ast.unparse(part)}"]
                draft.replace(part, coined)
        draft.before(anchor, lines + [""] * 2 * isinstance(anchor, ast.FunctionDef))


def _is_free_at(program: Values, name: ast.Name, anchor: ast.stmt) -> bool:
    """Returns whether a variable can move to another scope without meeting one of its name."""
    if program.function(anchor) is program.function(name):
        return True
    return all(
        each in program.mentions(name)
        for each in within(program.file(name).tree, ast.Name)
        if each.id == name.id
    )


def _inputs(program: Values, code: ast.AST) -> list[ast.Name]:
    """Returns the user's variables that the code reads from outside itself."""
    inside = set(ast.walk(code))
    names = [e for e in within(code, ast.Name) if not program.meaning(e) and program.bindings(e)]
    return list({e.id: e for e in names if inside.isdisjoint(program.bindings(e))}.values())


def _anchor(program: Values, part: ast.expr, moved: set[ast.AST]) -> ast.stmt | None:
    """Returns the loop, or else the function, ahead of which all that the part reads is settled."""
    inputs = [e for e in _inputs(program, part) if not moved.issuperset(program.bindings(e))]
    dotted = [each for each in within(part, ast.Attribute) if not program.meaning(each)]
    bound = [each for variable in [*inputs, *dotted] for each in program.bindings(variable)]
    anchors: list[ast.stmt] = [*program.loops(part)[::-1]]
    top = program.outermost(part)
    anchors += [top] * isinstance(top, ast.FunctionDef)
    for anchor in (each for each in anchors if not program.repeats(each)):
        inside = set(program.reached(anchor))
        is_settled = inside.isdisjoint(bound) and not _opens_a_graph(program, part, anchor)
        if not isinstance(anchor, Loop):
            is_earlier = all(getattr(each, "lineno", 0) < anchor.lineno for each in bound)
            is_settled &= (
                is_earlier and bool(inputs or moved) and all(map(program.is_fixed, inputs))
            )
        if is_settled:
            return anchor
    return None


def _opens_a_graph(program: Values, part: ast.expr, anchor: ast.stmt) -> bool:
    """Returns whether a `with` between the two may decide which graph the part belongs to."""
    around = [
        e for e in program.ancestors(part) if isinstance(e, ast.With) and e in ast.walk(anchor)
    ]
    opened = (e for each in around for item in each.items for e in within(item, ast.Call))
    return any(called(each) in ("as_default", "Session", "control_dependencies") for each in opened)


def cached(draft: Draft, part: ast.expr, may_take_arrays: bool = False) -> None:
    """Moves an expression into a function that remembers its result for the same inputs."""
    program, inputs = draft.program, _inputs(draft.program, part)
    passed = [
        each
        for each in inputs
        if not isinstance(program.home(each), ast.Module) or not program.is_fixed(each)
    ]
    draft.require(not any(isinstance(program.setting(each), _UNHASHABLE) for each in passed))
    name, listed = draft.coin(f"cached_{_name_for(part)}"), ", ".join(each.id for each in passed)
    libraries = {e: program.meaning(e) for e in within(part, ast.Name) if program.meaning(e)}
    draft.require(all(isinstance(program.home(each), ast.Module) for each in libraries))
    if arrays := [each for each in passed if may_take_arrays and _may_be_array(program, each)]:
        lineage = (e for each in arrays for e in program.lineage(each) if isinstance(e, Variable))
        draft.require(not any(any(changes.in_place(program, each)) for each in lineage))
        key = ", ".join(f"id({each.id})" if each in arrays else each.id for each in passed)
        draft.define(part, [
            f"def {name}({listed}, _built={{}}):",
            f"\t_key = {key}",
            "\tif _key not in _built:  # the inputs are kept too, so that no id is used again",
            f"\t\t_built[_key] = {ast.unparse(part)}, [{listed}]",
            "\treturn _built[_key][0]",
        ])  # fmt: skip
    else:
        cache = draft.spell("functools.lru_cache", program.outermost(part))
        body = f"\treturn {ast.unparse(part)}"
        draft.define(part, [f"@{cache}(maxsize=None)", f"def {name}({listed}):", body])
    draft.replace(part, f"{name}({listed})")


def _may_be_array(program: Values, variable: ast.Name) -> bool:
    """An array has no hash, so it can be known again only by its identity."""
    calls = [each for each in program.lineage(variable) if isinstance(each, ast.Call)]
    made_by = (node for each in calls for node in program.reached(each))
    return any(program.is_from(each, "numpy", "pandas") for each in made_by)


def _name_for(part: ast.expr) -> str:
    name = called(part) if isinstance(part, ast.Call) else ""
    if name[:1].isupper():
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return {"function": "function", "load": "load", "load_model": "model"}.get(
        name, f"{name or 'result'}_op"
    )


def function(draft: Draft, inner: ast.FunctionDef) -> None:
    """Moves a nested function to the top level, and passes it the variables that it captured."""
    program = draft.program
    draft.require(not isinstance(program.parent(inner), ast.ClassDef))
    draft.require(not any(within(inner, kind) for kind in (ast.Nonlocal, ast.Global)))
    draft.require(_has_plain_parameters(inner) and len(program.bindings(inner)) == 1)
    draft.require(sum(each.name == inner.name for each in program.all(ast.FunctionDef)) == 1)
    libraries = [each for each in within(inner, ast.Name) if program.meaning(each)]
    draft.require(all(isinstance(program.home(each), ast.Module) for each in libraries))
    captured = [
        each
        for each in _inputs(program, inner)
        if not isinstance(program.home(each), ast.Module) or not program.is_fixed(each)
    ]
    calls = program.callers(inner)
    draft.require(len(calls) == len(program.reads(inner)) and not any(e.keywords for e in calls))
    for call in calls if captured else ():
        draft.add_argument(call, ", ".join(_passed(draft, each, call) for each in captured))
    if captured:
        draft.add_parameters(inner, [each.id for each in captured])
    # The decorator is no part of the body, so it must not need what is passed in.
    draft.require(not any(_inputs(program, each) for each in inner.decorator_list))
    draft.require(not captured or "input_signature" not in ast.unparse(inner.decorator_list[0]))
    draft.define(inner, draft.lift(inner))


def _has_plain_parameters(inner: ast.FunctionDef) -> bool:
    listed = inner.args
    return not (listed.defaults or listed.vararg or listed.kwarg or listed.kwonlyargs)


def _passed(draft: Draft, variable: ast.Name, call: ast.Call) -> str:
    """Returns the argument for a captured variable, in a form that causes no new trace."""
    program = draft.program
    if program.is_fixed(variable):
        return variable.id
    # A new model or optimizer would make variables in a function that is already traced.
    uses = [
        program.parent(each)
        for each in program.reads(variable)
        if each in ast.walk(program.function(variable) or variable)
    ]
    draft.require(not any(getattr(e, "func", None) in program.reads(variable) for e in uses))
    draft.require(all(e.attr in ("shape", "dtype") for e in uses if isinstance(e, ast.Attribute)))
    lineage = program.lineage(variable)
    calls = [each for each in lineage if isinstance(each, ast.Call)]
    if not all(called(each) in ("range", "min", "max", "float", "int", "time") for each in calls):
        return variable.id
    is_float = any(
        isinstance(e, ast.Div) or isinstance(getattr(e, "value", 0), float) for e in lineage
    )
    dtype = traced.dtype_for(program, variable, "float" if is_float else "int")
    draft.require(dtype)
    constant, typed = (draft.spell(f"tensorflow.{each}", call) for each in ("constant", dtype))
    return f"{constant}({variable.id}, {typed})"
