"""A container as the source shows it: how much of it is needed, and what must stay in step."""

import ast
from dataclasses import dataclass
from functools import cached_property

from tensormedic.analysis.patches.editor import same
from tensormedic.analysis.source import uses
from tensormedic.analysis.source.additions import Addition, grown_by
from tensormedic.analysis.source.files import last_name
from tensormedic.analysis.source.program import argument, called, within
from tensormedic.analysis.source.uses import Kind, Use
from tensormedic.analysis.source.values import Values
from tensormedic.recording.model import Holder

_GIVE_A_PLACE = ("len", "argmax", "argmin")
_JOINS = ("concatenate", "vstack", "append", "concat")


@dataclass(frozen=True)
class Container:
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


def held_by(program: Values, holder: Holder, addition: Addition | None) -> Container | None:
    grown = grown_by(addition.node) if addition else []
    node = next((e for e, _ in grown if addition and ast.unparse(e) == addition.container), None)
    kinds = (each for each in ("dict", "set", "deque", "list") if each in holder.type.lower())
    kind = next(kinds, "array" if node and _is_joined_to(program.statement(node)) else None)
    return Container(program, node, kind) if node and kind else None


def _is_joined_to(statement: ast.stmt) -> bool:
    """Finds `rows = np.concatenate([rows, more])`, along the first axis."""
    match statement:
        case ast.Assign([target], ast.Call() as call) if called(call) in _JOINS and call.args:
            axis = argument(call, "axis", 2 if called(call) == "append" else 1)
            first = getattr(call.args[0], "elts", call.args)[:1]
            return any(same(e, target) for e in first) and (not axis or ast.unparse(axis) == "0")
    return False


def in_step(container: Container) -> list[Container]:
    """Returns it with those that are read together with it, or none if one cannot be trimmed."""
    program, group = container.program, [container]
    beside = [
        Container(program, held, container.kind)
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


def _read_with(container: Container) -> list[ast.expr]:
    """Returns what must match its length: data that it meets, and all that share its indexes."""
    program = container.program
    found = [e for use in container.used("whole") for e in uses.partners(program, use.node)]
    for use in container.used("index") if container.kind != "dict" else ():
        assert use.detail is not None
        lineage = program.lineage(use.detail)
        counts = [e for e in lineage if isinstance(e, ast.Call) and called(e) in _GIVE_A_PLACE]
        found += [e.args[0] for e in counts[:1] if e.args] or [ast.Constant(None)]
        found += [
            each.value
            for each in within(
                program.function(use.node) or program.file(use.node).tree, ast.Subscript
            )
            if same(each.slice, use.detail) and each.value is not use.node
        ]
    return found


def least_length(container: Container) -> int | None:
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


def _keys_back(container: Container, use: Use) -> int | None:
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
