"""What the program's variables stand for. Attributes go by name, since types are unknown."""

import ast
import operator
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain

from tensormedic.analysis.source.files import File, Function
from tensormedic.analysis.source.program import (
    Comprehension,
    Program,
    argument,
    called,
    receiver,
    remembered,
    within,
)
from tensormedic.runtime.shared.terms import CELL_PREFIX

Variable = ast.Name | ast.Attribute
_Scope = Function | ast.Lambda | Comprehension | ast.ClassDef | ast.Module
_DEEPEST = 6
_ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.FloorDiv: lambda a, b: a // (b or 1), ast.Pow: lambda a, b: a ** min(max(b, 0), 64),
}  # fmt: skip


class Values(Program):
    @cached_property
    def _named(self) -> dict[str, list[ast.AST]]:
        found: dict[str, list[ast.AST]] = {}
        for node in self.all(ast.AST):
            if name := name_of(node):
                found.setdefault(name, []).append(node)
        return found

    def is_taken(self, name: str) -> bool:
        return any(not isinstance(each, ast.Attribute) for each in self._named.get(name, ()))

    @remembered
    def _scopes(self, node: ast.AST) -> list[ast.AST]:
        """Returns those whose variables it sees. A class shows its own only to its body."""
        around = [each for each in self.ancestors(node) if isinstance(each, _Scope)]
        return [*around[:1], *(e for e in around[1:] if not isinstance(e, ast.ClassDef))]

    @remembered
    def _binders(self, name: str) -> dict[ast.AST, list[ast.AST]]:
        """Returns the nodes that bind a plain name, by the scope in which they stand."""
        found: dict[ast.AST, list[ast.AST]] = {}
        for each in self._named.get(name, ()):
            if _binds(each) and not isinstance(each, ast.Attribute):
                found.setdefault(self._scopes(each)[0], []).append(each)
        return found

    @remembered
    def home(self, node: ast.AST, name: str = "") -> ast.AST:
        """Returns the scope of the variable that a node names, or that `name` would mean there."""
        name = name or name_of(node)
        for scope in self._scopes(node):
            body = getattr(scope, "body", None) if isinstance(scope, Function) else None
            is_outer = any(name in getattr(each, "names", ()) for each in _declarations(body))
            if not is_outer and scope in self._binders(name):
                return scope
        return self.file(node).tree

    @remembered
    def mentions(self, node: ast.AST) -> list[ast.AST]:
        """Returns every node that names the same variable or attribute."""
        named, home = self._named.get(name_of(node), []), self.home(node)
        if not isinstance(node, ast.Attribute) and not isinstance(home, ast.Module | ast.ClassDef):
            named = [each for each in ast.walk(home) if name_of(each) == name_of(node)]
        return [each for each in named if self._is_same(node, each)]

    def _is_same(self, one: ast.AST, other: ast.AST) -> bool:
        if isinstance(one, ast.Attribute) and isinstance(other, ast.Attribute):
            return not (self._is_own(one) and self._is_own(other)) or (
                self.file(one).class_of(one) == self.file(other).class_of(other)
            )
        if isinstance(one, ast.Attribute) or isinstance(other, ast.Attribute):
            dotted, plain = (one, other) if isinstance(one, ast.Attribute) else (other, one)
            home, owner = self.home(plain), self.meaning(getattr(dotted, "value", dotted))
            is_its_module = self.file(plain).path.endswith(f"{owner.rpartition('.')[2]}.py")
            is_global = isinstance(home, ast.Module) and bool(owner) and is_its_module
            return isinstance(home, ast.ClassDef) or is_global
        homes = self.home(one), self.home(other)
        if homes[0] is homes[1] or not all(isinstance(each, ast.Module) for each in homes):
            return homes[0] is homes[1]
        return any(self._borrows(self.file(each), name_of(each)) for each in (one, other))

    @remembered
    def _is_own(self, node: ast.Attribute) -> bool:
        """Returns whether it is `self.x` in a class that sets `self.x`."""
        cls = next((e for e in self.ancestors(node) if isinstance(e, ast.ClassDef)), None)
        own = [e for e in within(cls, ast.Attribute) if e.attr == node.attr] if cls else []
        return ast.unparse(node.value) == "self" and any(map(_binds, own))

    @remembered
    def _borrows(self, file: File, name: str) -> bool:
        """Returns whether a file may have the name from another file or cell."""
        imported = (e.name for each in within(file.tree, ast.ImportFrom) for e in each.names)
        return file.path.startswith(CELL_PREFIX) or any(each in (name, "*") for each in imported)

    def bindings(self, node: ast.AST) -> list[ast.AST]:
        found = list(filter(_binds, self.mentions(node)))
        return [each for each in found if not isinstance(each, ast.alias)] or found

    def reads(self, node: ast.AST) -> list[ast.expr]:
        return [e for e in self.mentions(node) if isinstance(e, Variable) and not _binds(e)]

    def values(self, node: ast.AST) -> list[ast.expr | None]:
        """Returns all that a variable is set to, with None for what the source does not show."""
        return [value for each in self.bindings(node) for value in self._bound_to(each)]

    def _bound_to(self, target: ast.AST) -> list[ast.expr | None]:
        parent, function = self.parent(target), self.function(target)
        if isinstance(target, ast.arg) and function and parent is function.args:
            calls = self.callers(function)
            return [self.given(each, function, target.arg) for each in calls] or [None]
        if isinstance(parent, ast.Tuple):
            place, wholes = parent.elts.index(target), self._bound_to(parent)  # type: ignore[arg-type]
            return [_item(each, place, len(parent.elts)) for each in wholes]
        is_plain = isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr)
        return [getattr(parent, "value", None) if is_plain else None]

    def value(self, node: ast.AST) -> ast.expr | None:
        """Returns the one thing that a variable is ever set to."""
        found = set(self.values(node)) if isinstance(node, Variable | ast.arg) else set()
        is_alike = None not in found and len({ast.dump(each) for each in found if each}) == 1
        return found.pop() if is_alike else None

    def origins(self, node: ast.AST) -> Iterator[ast.expr]:
        """Yields what a variable is taken from: its values, or what it loops over or unpacks."""
        for target in self.bindings(node):
            if known := [each for each in self._bound_to(target) if each]:
                yield from known
                continue
            parent = self.parent(target)
            whole = self.parent(parent) if isinstance(parent, ast.Tuple) else parent
            source = getattr(whole, "iter", None) or getattr(whole, "context_expr", None)
            source = source or (
                whole.value if isinstance(whole, ast.Assign | ast.AugAssign) else None
            )
            if source and isinstance(parent, ast.Tuple):
                source = self._column(source, parent.elts.index(target))  # type: ignore[arg-type]
            yield from filter(None, [source])

    def _column(self, rows: ast.expr, place: int) -> ast.expr:
        """Narrows `zip(a, b)` or a dict's items to the part that one loop variable takes."""
        if isinstance(rows, ast.Call) and called(rows) == "zip" and place < len(rows.args):
            return rows.args[place]
        if isinstance(rows, ast.Call) and called(rows) == "items":
            table = self.value(receiver(rows) or rows)
            return (table.key, table.value)[place % 2] if isinstance(table, ast.DictComp) else rows
        return rows

    def lineage(self, node: ast.expr) -> list[ast.AST]:
        """Returns the nodes of an expression, and of all that its variables are taken from."""
        parts = [node]
        for part in parts:
            named = (e for e in ast.walk(part) if isinstance(e, Variable) and not self.meaning(e))
            found = dict.fromkeys(chain.from_iterable(map(self.origins, named)))
            parts += [each for each in found if each not in parts]
        return [each for part in parts for each in ast.walk(part)]

    @remembered
    def meaning(self, node: ast.AST, depth: int = 0) -> str:
        """Returns the full name of what was imported: `numpy.mean` for `np.mean`."""
        if isinstance(node, ast.Attribute):
            owner = self.meaning(node.value, depth)
            return owner and f"{owner}.{node.attr}"
        if not isinstance(node, ast.Name | ast.alias) or depth > _DEEPEST:
            return ""
        bound = self._binders(name_of(node)).get(self.home(node), [])
        if not bound and self.file(node).path.startswith(CELL_PREFIX):
            bound = [each for each in self._named[name_of(node)] if isinstance(each, ast.alias)]
        match bound[0] if bound else None, self.parent(bound[0]) if bound else None:
            case ast.alias(name), ast.ImportFrom(module):
                return f"{module}.{name}" if module else name
            case ast.alias(name, asname), _:
                return name if asname else name.partition(".")[0]
            case ast.Name(), ast.Assign(value=ast.Attribute() as same) if len(bound) == 1:
                return self.meaning(same, depth + 1)
        return ""

    def is_from(self, call: ast.AST, *packages: str) -> bool:
        """Returns whether it is a call of something that these packages offer."""
        meaning = self.meaning(call.func) if isinstance(call, ast.Call) else ""
        return f"{meaning}.".startswith(tuple(f"{each}." for each in packages))

    def setting(self, node: ast.expr) -> ast.expr:
        """Follows variables, a dict of settings or an option to where the value is written."""
        for _ in range(_DEEPEST):
            written = self.value(node) or self._entry(node)
            if written is None:
                break
            node = written
        return node

    def _entry(self, node: ast.expr) -> ast.expr | None:
        match node:
            case ast.Subscript(slice=ast.Constant(str(key))):
                pairs = (p for e in self.all(ast.Dict) for p in zip(e.keys, e.values, strict=True))
                found = [v for k, v in pairs if isinstance(k, ast.Constant) and k.value == key]
            case ast.Attribute(attr=key) if not self.bindings(node):
                options = self.calls("add_argument", "DEFINE_integer")
                flags = ((e, getattr(a, "value", "")) for e in options for a in e.args)
                own = [e for e, flag in flags if str(flag).lstrip("-").replace("-", "_") == key]
                found = [given for each in own if (given := argument(each, "default", 1))]
            case _:
                return None
        return found[0] if len(found) == 1 else None

    def number(self, node: ast.expr | None, depth: int = 0) -> int | None:
        """Returns the whole number that the source gives it. A command line may give another."""
        match self.setting(node) if node and depth < _DEEPEST else None:
            case ast.Constant(int() | float() as value) if abs(value) < 2**63 and value % 1 == 0:
                return int(value)
            case ast.Call(ast.Name("int"), [inner]):
                return self.number(inner, depth + 1)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                a, b = self.number(left, depth + 1), self.number(right, depth + 1)
                return None if a is None or b is None else _ARITHMETIC[type(op)](a, b)
        return None

    def is_constant(self, node: ast.expr) -> bool:
        written = self.setting(node)
        return isinstance(written, ast.Constant) or self.number(written) is not None

    def is_fixed(self, node: ast.expr, depth: int = 0) -> bool:
        """Returns whether each variable in it stands for one object, however often it runs."""
        own = [e for e in ast.walk(node) if isinstance(e, Variable) and not self.meaning(e)]
        bound = (each for variable in own for each in self.bindings(variable))
        return all(self._is_bound_once(e, depth) for e in bound if e not in ast.walk(node))

    def _is_bound_once(self, target: ast.AST, depth: int) -> bool:
        if not isinstance(target, ast.arg):
            is_loop_variable = isinstance(self.statement(target), ast.For)
            return not is_loop_variable and not self.repeats(target)
        given = self.value(target)
        if given is None or depth >= _DEEPEST:
            return target.arg == "self"
        is_made_anew = isinstance(given, ast.Call) and self.repeats(given)
        return not is_made_anew and self.is_fixed(given, depth + 1)


def name_of(node: ast.AST) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.arg(name):
            return name
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.alias(name, asname):
            return asname or name.partition(".")[0]
    return ""


def _binds(node: ast.AST) -> bool:
    return not isinstance(node, Variable) or isinstance(node.ctx, ast.Store)


def _declarations(body: list[ast.stmt] | None) -> list[ast.stmt]:
    return [each for each in body or () if isinstance(each, ast.Global | ast.Nonlocal)]


def _item(whole: ast.expr | None, place: int, count: int) -> ast.expr | None:
    is_listed = isinstance(whole, ast.Tuple | ast.List) and len(whole.elts) == count
    return whole.elts[place] if is_listed else None  # type: ignore[union-attr]
