"""Edits statements and expressions, in the file's own indentation."""

import ast
from itertools import takewhile

from tensormedic.analysis.patch import Edit, applied
from tensormedic.analysis.source.files import Function
from tensormedic.analysis.source.program import argument, within
from tensormedic.analysis.source.values import Values

Code = ast.expr | ast.stmt | ast.arg
Position = tuple[int, int]


class Editor:
    """In the lines that it is given, each leading tab stands for one level of indentation.

    An edit that cannot be made with certainty spoils the draft, which then gives no patch.
    """

    def __init__(self, program: Values) -> None:
        self.program = program
        self._edits: list[Edit] = []
        self._is_spoiled = False

    def require(self, condition: object) -> None:
        self._is_spoiled |= not condition

    def replace(self, node: Code, text: str) -> None:
        self._put(node, self._start(node), self._end(node), text)

    def surround(self, node: ast.expr, before: str, after: str = "") -> None:
        self._put(node, self._start(node), self._start(node), before)
        self._put(node, self._end(node), self._end(node), after)

    def suffix(self, node: ast.expr, text: str) -> None:
        """Adds a method call or an index, with brackets if the expression needs them."""
        self.surround(node, *(("", text) if is_atom(node) else ("(", f"){text}")))

    def add_argument(self, call: ast.Call, text: str) -> None:
        self._add_to_list(
            call, [*call.args, *(e.value for e in call.keywords)], self._end(call), text
        )

    def add_parameters(self, function: ast.FunctionDef, names: list[str]) -> None:
        lines = self.program.file(function).lines
        listed, line = function.args.args, function.lineno
        at = self._end(listed[-1]) if listed else (line, lines[line - 1].index("(") + 1)
        self._put(function, at, at, ", " * bool(listed) + ", ".join(names))

    def _add_to_list(self, call: ast.Call, given: list[ast.expr], end: Position, text: str) -> None:
        last, written = (
            max(given, key=self._end, default=None),
            self.program.text(call)[:-1].rstrip(),
        )
        # A node's span leaves out brackets around it, and a lone generator's takes in the call's.
        self.require(last is None or self._end(last) != end)
        if last is not None and written.rstrip(",").endswith(self.program.text(last)):
            self._put(call, self._end(last), self._end(last), f", {text}")
        else:
            at, is_bare = (end[0], end[1] - 1), last is not None and not written.endswith(",")
            self._put(call, at, at, ", " * is_bare + text)

    def add_item(self, following: ast.expr, text: str) -> None:
        """Adds an item to a list, on a line of its own if the one that follows has one."""
        line, column = self._start(following)
        ahead = self.program.file(following).lines[line - 1][:column]
        self.surround(following, f"{text}, " if ahead.strip() else f"{text},\n{ahead}")

    def decorate(self, function: ast.FunctionDef, decorator: str) -> None:
        at = function.lineno, 0
        self._put(function, at, at, self._laid_out(function, [f"@{decorator}"]))

    def set_argument(self, call: ast.Call, name: str, position: int | None, text: str) -> None:
        if old := argument(call, name, position):
            self.replace(old, text)
        else:
            self.add_argument(call, f"{name}={text}")

    def set_number(self, use: ast.expr, seen: int | None, new: int) -> None:
        """Changes a number where it is written, or at its use if the run had another value."""
        is_as_written = seen is not None and self.program.number(use) == seen
        self.replace(self.program.setting(use) if is_as_written else use, str(new))

    def drop_call(self, call: ast.Call) -> None:
        """Takes one link out of a chain of method calls."""
        assert isinstance(call.func, ast.Attribute)
        statement, inner = self.program.statement(call), call.func.value
        match statement:
            case ast.Assign([target], value) if value is call and same(target, inner):
                self.remove(statement)
                return
        file, line = self.program.file(call), call.func.end_lineno or call.lineno
        name_end = self._end(call.func)[1]
        dot = file.lines[line - 1].rfind(".", 0, name_end - len(call.func.attr))
        self.require(dot >= 0)
        end_line, end = self._end(call)
        if file.lines[line - 1][:dot].strip() or file.lines[end_line - 1][end:].strip():
            self._put(call, (line, dot), (end_line, end), "")
        else:
            self._put(call, (line, 0), (end_line + 1, 0), "")

    def before(self, statement: ast.stmt, lines: list[str]) -> None:
        if not self._starts_its_line(statement):
            self._unfold(statement, lines, [])
            return
        line = first_line(statement)
        above = self.program.file(statement).lines[: line - 1]
        # A comment on the lines above belongs to the statement, but the file's first two do not.
        line -= len(list(takewhile(lambda each: each.lstrip().startswith("#"), above[:1:-1])))
        self._put(statement, (line, 0), (line, 0), self._laid_out(statement, lines))

    def after(self, statement: ast.stmt, lines: list[str]) -> None:
        block = self.program.block(statement)
        sharing = [each for each in block if each.end_lineno == statement.end_lineno]
        if not self._starts_its_line(sharing[0]):
            self._unfold(statement, [], lines)
            return
        line = statement.end_lineno or statement.lineno
        end = line, len(self.program.file(statement).lines[line - 1])
        self._put(statement, end, end, "\n" + self._laid_out(sharing[0], lines)[:-1])

    def _unfold(self, statement: ast.stmt, above: list[str], below: list[str]) -> None:
        """Gives the statement of `if x: y` a line of its own, between new ones."""
        parent = self.program.parent(statement)
        self.require(self.program.block(statement) == [statement] and isinstance(parent, ast.stmt))
        head = self.program.file(statement).lines[statement.lineno - 1]
        line, column = self._start(statement)
        step = "\n" + _indentation(head) + self.unit(statement)
        above, below = ([self._untabbed(statement, e) for e in part] for part in (above, below))
        self._put(statement, (line, len(head[:column].rstrip())), (line, column), step)
        self._put(statement, (line, column), (line, column), "".join(e + step for e in above))
        end = self._end(statement)
        self._put(statement, end, end, "".join(step + each for each in below))

    def at_top_of(self, owner: Function | ast.For | ast.While, lines: list[str]) -> None:
        has_docstring = isinstance(owner, Function) and ast.get_docstring(owner) is not None
        (self.after if has_docstring else self.before)(owner.body[0], lines)

    def rewrite(self, statement: ast.stmt, lines: list[str]) -> None:
        self.require(self._starts_its_line(statement))
        self.replace(statement, self._laid_out(statement, lines).strip())

    def remove(self, statement: ast.stmt) -> None:
        block = self.program.block(statement)
        is_shared = sum(e.lineno <= statement.lineno <= (e.end_lineno or 0) for e in block) > 1
        if len(block) == 1 or is_shared:
            self.require(first_line(statement) == statement.lineno)
            self.replace(statement, "pass")
        else:
            self.remove_lines(statement, first_line(statement))

    def remove_lines(self, node: Code, first: int) -> None:
        lines, last = self.program.file(node).lines, node.end_lineno or first
        end = (last + 1, 0) if last < len(lines) else (last, len(lines[last - 1]))
        self._put(node, (first, 0), end, "")

    def nest(self, statements: list[ast.stmt], head: str, tail: list[str] | None = None) -> None:
        """Puts consecutive statements under a new line such as `try:`, and `tail` after them."""
        first, last = statements[0], statements[-1]
        self.require(self._starts_its_line(first) and not _has_long_string(statements))
        lines, start = self.program.file(first).lines, first_line(first)
        self._put(first, (start, 0), (start, 0), self._laid_out(first, [head]))
        for number in range(start, (last.end_lineno or start) + 1):
            if lines[number - 1].strip():
                self._put(first, (number, 0), (number, 0), self.unit(first))
        if tail:
            self.after(last, tail)

    def lift(self, statement: ast.stmt) -> list[str]:
        """Removes a statement, and returns its lines with the edits so far, to be put elsewhere."""
        file, first, last = (
            self.program.file(statement),
            first_line(statement),
            statement.end_lineno,
        )
        assert last is not None
        self.require(self._starts_its_line(statement) and not _has_long_string([statement]))
        own = [e for e in self._edits if e.file == file.path and first <= e.line <= last]
        self._edits = [each for each in self._edits if each not in own]
        edited = applied(own, {file.path: file.text}).get(file.path, file.text).split("\n")
        lines = edited[first - 1 : last + len(edited) - len(file.lines)]
        self.remove(statement)
        return [each.removeprefix(_indentation(lines[0])) for each in lines]

    def indentation(self, node: ast.AST) -> str:
        """Returns that of the statement which holds the node."""
        return _indentation(self.program.file(node).lines[self.program.statement(node).lineno - 1])

    def _laid_out(self, like: ast.stmt, lines: list[str]) -> str:
        indentation = self.indentation(like)
        return "".join((e and indentation + self._untabbed(like, e)) + "\n" for e in lines)

    def _untabbed(self, like: ast.AST, line: str) -> str:
        code = line.lstrip("\t")
        return self.unit(like) * (len(line) - len(code)) + code

    def unit(self, node: ast.AST) -> str:
        """Returns one level of the file's indentation."""
        file = self.program.file(node)
        heads = [each for each in file.tree.body if getattr(each, "body", None)]
        found = (_indentation(file.lines[each.body[0].lineno - 1]) for each in heads)  # type: ignore[attr-defined]
        return next(filter(None, found), "    ")

    def _starts_its_line(self, statement: ast.stmt) -> bool:
        line, column = self._start(statement)
        return not self.program.file(statement).lines[line - 1][:column].strip()

    def _start(self, node: Code) -> Position:
        return self._position(node, node.lineno, node.col_offset)

    def _end(self, node: Code) -> Position:
        return self._position(node, node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _position(self, node: Code, line: int, offset: int) -> Position:
        """The parser counts bytes of UTF-8."""
        return line, len(self.program.file(node).lines[line - 1].encode()[:offset].decode())

    def _put(self, node: ast.AST, start: Position, end: Position, text: str) -> None:
        # Before Python 3.12, an f-string limits what may be written in it.
        is_in_text = any(isinstance(e, ast.JoinedStr) for e in self.program.ancestors(node))
        self.require(not is_in_text or not set(text) & set("\"'\n:"))
        if text or start != end:
            self._edits.append(Edit(self.program.file(node).path, *start, *end, text))


def first_line(statement: ast.stmt) -> int:
    return min(each.lineno for each in [statement, *getattr(statement, "decorator_list", ())])


def same(one: ast.AST, other: ast.AST) -> bool:
    return ast.unparse(one) == ast.unparse(other)


def is_atom(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript)


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _has_long_string(statements: list[ast.stmt]) -> bool:
    """To indent a string of several lines would change it. A docstring does not count."""
    notes = {each.value for each in within(statements, ast.Expr)}
    strings = [*within(statements, ast.Constant), *within(statements, ast.JoinedStr)]
    return any(each.lineno != each.end_lineno and each not in notes for each in strings)
