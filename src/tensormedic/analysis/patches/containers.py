"""Patches for a container that keeps growing, chosen by what the program reads from it."""

import ast
from dataclasses import dataclass
from functools import cached_property

from tensormedic.analysis import words
from tensormedic.analysis.fixes.trimming import Needs
from tensormedic.analysis.patch import Patch, Patches
from tensormedic.analysis.patches import items
from tensormedic.analysis.patches.draft import Draft, same
from tensormedic.analysis.source import uses
from tensormedic.analysis.source.additions import Addition, grown_by
from tensormedic.analysis.source.files import last_name
from tensormedic.analysis.source.program import argument, called, within
from tensormedic.analysis.source.uses import Kind, Use
from tensormedic.analysis.source.values import Values
from tensormedic.recording.model import Holder

_JOINS = ("concatenate", "vstack", "append", "concat")
_KEPT_ROWS = 10000


@dataclass(frozen=True)
class _Container:
    program: Values
    node: ast.expr  # as the statement that adds to it spells it
    kind: str

    @cached_property
    def uses(self) -> list[Use]:
        # In a list, `items[index] = item` needs the place to be there.
        return [
            uses.indexed(each.node, each.detail) if is_store and each.detail else each
            for each in uses.of(self.program, self.node)
            for is_store in [each.kind == "add" and self.kind != "dict"]
        ]

    def used(self, *kinds: Kind) -> list[Use]:
        return [each for each in self.uses if each.kind in kinds]

    @property
    def reads(self) -> list[Use]:
        return self.used("newest", "oldest", "index", "member", "whole")

    @property
    def statement(self) -> ast.stmt:
        return self.program.statement(self.node)

    @property
    def name(self) -> str:
        match self.node:
            case ast.Call(ast.Attribute(table, "setdefault" | "get"), [key, *_]):
                return f"{self.program.text(table)}[{self.program.text(key)}]"
        return self.program.text(self.node)

    @property
    def can_be_followed(self) -> bool:
        """Whether a line after the statement can name the same container, after each addition."""
        has_call = bool(within(ast.parse(self.name, mode="eval"), ast.Call))
        is_plain = isinstance(self.statement, ast.Expr | ast.Assign | ast.AugAssign)
        return is_plain and not has_call and not self.program.is_deferred(self.node)

    def trim(self, count: object) -> list[str]:
        name = self.name
        removals = {"dict": f"pop(next(iter({name})))", "set": "pop()", "deque": "popleft()"}
        if self.kind in removals:
            return [f"while len({name}) > {count}:", f"\t{name}.{removals[self.kind]}"]
        return [f"del {name}[:-{count}]"]


def for_holder(program: Values, holder: Holder, addition: Addition | None, fitting: int) -> Patches:
    """`fitting` is how many items to keep where the program's reads do not say."""
    container = _of(program, holder, addition)
    if container is None or addition is None:
        return []
    return [
        _to_what_is_read(container),
        *items.smaller(program, holder, addition.node, container.uses),
        _to_the_newest(container, fitting),
    ]


def needs(program: Values, holder: Holder, addition: Addition | None) -> Needs:
    """Returns what the program needs of the container, for advice that trims it alone."""
    container = _of(program, holder, addition)
    if container is None:
        return Needs()
    readers = [program.where(each.node) for each in container.used("oldest", "index", "whole")]
    least = _least_length(container) if _in_step(container) == [container] else None
    return Needs(least, next(iter(readers), None))


def _of(program: Values, holder: Holder, addition: Addition | None) -> _Container | None:
    grown = grown_by(addition.node) if addition else []
    node = next((e for e, _ in grown if addition and ast.unparse(e) == addition.container), None)
    kinds = (each for each in ("dict", "set", "deque", "list") if each in holder.type.lower())
    kind = next(kinds, "array" if node and _is_joined_to(program.statement(node)) else None)
    return _Container(program, node, kind) if node and kind else None


def _is_joined_to(statement: ast.stmt) -> bool:
    """Finds `rows = np.concatenate([rows, more])`, along the first axis."""
    match statement:
        case ast.Assign([target], ast.Call() as call) if called(call) in _JOINS and call.args:
            axis = argument(call, "axis", 2 if called(call) == "append" else 1)
            first = getattr(call.args[0], "elts", call.args)[:1]
            return any(same(e, target) for e in first) and (not axis or ast.unparse(axis) == "0")
    return False


def _to_what_is_read(container: _Container) -> Patch | None:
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


def _most(container: _Container, counts: list[ast.expr]) -> str | None:
    """Returns code for the largest count. A setting is named, so that the two stay in step."""
    program = container.program
    written = [each for each in counts if not isinstance(each, ast.Constant)]
    numbers = [program.number(each) for each in counts]
    if len({ast.unparse(each) for each in written}) == 1 and _is_visible(container, written[0]):
        own = program.number(written[0]) or 1
        if all(number is None or number <= own for number in numbers):
            return program.text(written[0])
    return str(max(filter(None, numbers), default=1)) if counts and None not in numbers else None


def _is_visible(container: _Container, count: ast.expr) -> bool:
    program, here = container.program, container.node
    if not isinstance(count, ast.Name | ast.Attribute) or len(program.bindings(count)) > 1:
        return False
    root = within(count, ast.Name)[0]
    if root.id == "self":
        return program.file(here).class_of(here) == program.file(root).class_of(root)
    is_earlier = all(getattr(e, "lineno", 0) < here.lineno for e in program.bindings(root))
    return is_earlier and program.home(here, root.id) is program.home(root)


def _to_the_newest(container: _Container, fitting: int) -> Patch | None:
    """Drops old items, from all the containers that must stay in step or from none."""
    program, group = container.program, _in_step(container)
    least = [_least_length(each) for each in group]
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


def _make_a_deque(draft: Draft, container: _Container, count: int) -> None:
    made = container.program.value(container.node)
    parents = (container.program.parent(each.node) for each in container.uses)
    draft.require(not any(isinstance(getattr(e, "slice", None), ast.Slice) for e in parents))
    draft.require(isinstance(made, ast.List) and not made.elts)
    if made is not None:
        draft.replace(made, f"{draft.spell('collections.deque', made)}(maxlen={count})")


def _in_step(container: _Container) -> list[_Container]:
    """Returns it with those that are read together with it, or none if one cannot be trimmed."""
    program, group = container.program, [container]
    beside = [
        _Container(program, held, container.kind)
        for statement in program.block(container.statement)
        if container.kind != "array" or _is_joined_to(statement)
        for held, is_keyed in grown_by(getattr(statement, "value", None) or statement)
        + grown_by(statement) * isinstance(statement, ast.Assign)
        if is_keyed == (container.kind == "dict") and not same(held, container.node)
    ]
    for member in group:
        for data in _read_with(member):
            names = set(map(last_name, program.lineage(data)))
            linked = [each for each in [container, *beside] if last_name(each.node) in names]
            if not linked:
                return []
            group += [each for each in linked if each not in group]
    return group


def _read_with(container: _Container) -> list[ast.expr]:
    """Returns what must match its length: data that it meets, and all that share its indexes."""
    program = container.program
    found = [e for use in container.used("whole") for e in uses.partners(program, use.node)]
    for use in container.used("index") if container.kind != "dict" else ():
        assert use.detail is not None
        lineage = program.lineage(use.detail)
        counts = [e for e in lineage if isinstance(e, ast.Call) and called(e) in ("len", "argmax")]
        found += [e.args[0] for e in counts[:1] if e.args] or [ast.Constant(None)]
        found += [
            each.value
            for each in within(
                program.function(use.node) or program.file(use.node).tree, ast.Subscript
            )
            if same(each.slice, use.detail) and each.value is not use.node
        ]
    return found


def _least_length(container: _Container) -> int | None:
    """Returns how many items the program needs to go on, or None if it may need them all."""
    program = container.program
    counts = [program.number(each.detail) for each in container.used("newest", "oldest")]
    for use in container.used("length"):
        length = program.parent(use.node)
        test = program.parent(length) if length else None
        if isinstance(test, ast.Compare):
            limit = program.number(
                next(e for e in [test.left, *test.comparators] if e is not length)
            )
            owner = program.statement(test)
            ends = isinstance(owner, ast.While) or within(owner, ast.Break)
            counts.append(None if limit is None or ends else limit + 1)
    for use in container.used("whole"):
        call = program.parent(use.node)
        if isinstance(call, ast.Call) and called(call) == "sample":
            counts.append(program.number(argument(call, "k", 1)))
    if container.kind == "dict":
        counts += [None for _ in container.used("newest", "oldest")]  # these are keys, not places
        counts += [_keys_back(container, each) for each in container.used("index")]
    return None if None in counts else max(filter(None, counts), default=0)


def _keys_back(container: _Container, use: Use) -> int | None:
    """Returns how many entries back a dict is read, or None if a dropped one may be asked for."""
    program, key, stored = container.program, use.detail, container.program.parent(container.node)
    assert key is not None
    checked = (program.function(each.node) for each in container.used("member"))
    is_own_key = last_name(container.node) in map(last_name, program.lineage(key))
    is_beside = program.loops(use.node)[:1] == program.loops(container.node)[:1] and (
        program.function(use.node) is program.function(container.node)
    )
    if is_own_key or (program.function(use.node) in checked and is_beside):
        return 2
    back = program.number(key.right) if isinstance(key, ast.BinOp) else 0
    key = key.left if isinstance(key, ast.BinOp) and isinstance(key.op, ast.Sub) else key
    is_latest = is_beside and isinstance(stored, ast.Subscript) and same(stored.slice, key)
    return back + 2 if is_latest and back is not None else None
