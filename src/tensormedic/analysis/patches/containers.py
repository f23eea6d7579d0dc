"""Patches for a container that keeps growing, chosen by what the program reads from it."""

import ast

from tensormedic.analysis import words
from tensormedic.analysis.fixes.trimming import Needs
from tensormedic.analysis.patch import Patch, Patches
from tensormedic.analysis.patches import items
from tensormedic.analysis.patches.container_needs import Container, held_by, in_step, least_length
from tensormedic.analysis.patches.draft import Draft
from tensormedic.analysis.source.additions import Addition
from tensormedic.analysis.source.program import called, within
from tensormedic.analysis.source.values import Values
from tensormedic.recording.model import Holder

_KEPT_ROWS = 10000


def for_holder(program: Values, holder: Holder, addition: Addition | None, fitting: int) -> Patches:
    """`fitting` is how many items to keep where the program's reads do not say."""
    container = held_by(program, holder, addition)
    if container is None or addition is None:
        return []
    return [
        _to_what_is_read(container),
        *items.smaller(program, holder, addition.node, container.uses),
        _to_the_newest(container, fitting),
    ]


def needs(program: Values, holder: Holder, addition: Addition | None) -> Needs:
    """Returns what the program needs of the container, for advice that trims it alone."""
    container = held_by(program, holder, addition)
    if container is None:
        return Needs()
    readers = [program.where(each.node) for each in container.used("oldest", "index", "whole")]
    least = least_length(container) if in_step(container) == [container] else None
    return Needs(least, next(iter(readers), None))


def _to_what_is_read(container: Container) -> Patch | None:
    """Drops only items that no line can read."""
    kinds, name = {each.kind for each in container.reads}, container.name
    count = _most(container, [each.detail for each in container.reads if each.detail])
    if kinds not in ({"newest"}, {"oldest"}) or container.kind != "list" or count is None:
        return None
    draft, end = Draft(container.program), kinds.pop()
    draft.require(container.can_be_followed)
    lines = container.trim(count) if end == "newest" else [f"del {name}[{count}:]"]
    if container.used("length"):  # an empty place keeps the count right
        draft.require(isinstance(call := getattr(container.statement, "value", None), ast.Call))
        draft.require(isinstance(call, ast.Call) and called(call) == "append")
        before = int(count) + 1 if count.isdigit() else f"{count} - 1"
        place = f"-{before}" if end == "newest" else "-1"
        lines = [f"if len({name}) > {count}:", f"\t{name}[{place}] = None"]
    draft.after(container.statement, lines)
    return draft.patch(f"keep only the {end} items in {name}, since no line reads the others")


def _most(container: Container, counts: list[ast.expr]) -> str | None:
    """Returns code for the largest count. A setting is named, so that the two stay in step."""
    program = container.program
    written = [each for each in counts if not isinstance(each, ast.Constant)]
    numbers = [program.number(each) for each in counts]
    if len({ast.unparse(each) for each in written}) == 1 and _is_visible(container, written[0]):
        own = program.number(written[0]) or 1
        if all(number is None or number <= own for number in numbers):
            return program.text(written[0])
    return str(max(filter(None, numbers), default=1)) if counts and None not in numbers else None


def _is_visible(container: Container, count: ast.expr) -> bool:
    program, here = container.program, container.node
    if not isinstance(count, ast.Name | ast.Attribute) or len(program.bindings(count)) > 1:
        return False
    root = within(count, ast.Name)[0]
    if root.id == "self":
        return program.file(here).class_of(here) == program.file(root).class_of(root)
    is_earlier = all(getattr(e, "lineno", 0) < here.lineno for e in program.bindings(root))
    return is_earlier and program.home(here, root.id) is program.home(root)


def _to_the_newest(container: Container, fitting: int) -> Patch | None:
    """Drops old items, from all the containers that must stay in step or from none."""
    program, group = container.program, in_step(container)
    least = [least_length(each) for each in group]
    if not group or None in least:
        return None
    count = max(_KEPT_ROWS if container.kind == "array" else fitting, *filter(None, least), 1)
    draft, last = Draft(program), max((e.statement for e in group), key=lambda each: each.lineno)
    for each in group:
        if each.kind == "array":
            draft.suffix(each.statement.value, f"[-{count}:]")  # type: ignore[attr-defined]
        elif each.can_be_followed:
            draft.after(last, each.trim(count))
        else:
            _make_a_deque(draft, each, count)
    names = " and ".join(each.name for each in group)
    readers = [
        e for each in group for e in each.used("oldest", "index", "member", "whole", "length")
    ]
    lines = list(dict.fromkeys(program.where(each.node) for each in readers))
    changes = (
        f"older items are dropped, so {', '.join(lines[:4])} will see only those that are left"
    )
    if not readers:
        changes = "older items are dropped; no recorded line reads them, but other code may"
    kept = words.counted(count, "row" if container.kind == "array" else "item")
    newest = "" if container.kind == "set" else "the newest "
    return draft.patch(f"keep only {newest}{kept} in {names}", changes)


def _make_a_deque(draft: Draft, container: Container, count: int) -> None:
    made = container.program.value(container.node)
    parents = (container.program.parent(each.node) for each in container.uses)
    draft.require(not any(isinstance(getattr(e, "slice", None), ast.Slice) for e in parents))
    draft.require(isinstance(made, ast.List) and not made.elts)
    if made is not None:
        draft.replace(made, f"{draft.spell('collections.deque', made)}(maxlen={count})")
