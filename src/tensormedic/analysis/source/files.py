"""Questions about the user's source, as it was recorded."""

import ast
import warnings
from collections.abc import Iterator
from functools import cached_property, lru_cache

from tensormedic.analysis.finding import Certainty, Location
from tensormedic.recording.model import Place

Function = ast.FunctionDef | ast.AsyncFunctionDef


class File:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def tree(self) -> ast.Module:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the user's invalid escapes are not our news
                return ast.parse(self.text)
        except (SyntaxError, ValueError, RecursionError):  # newer or older than our Python
            return ast.Module([], [])

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def function_of(self, node: ast.AST) -> Function | None:
        return next((each for each in self.ancestors(node) if isinstance(each, Function)), None)

    def class_of(self, node: ast.AST) -> str | None:
        return next((a.name for a in self.ancestors(node) if isinstance(a, ast.ClassDef)), None)

    def place(self, node: ast.stmt | ast.expr) -> Place:
        function = self.function_of(node)
        return Place(self.path, node.lineno, function.name if function else "<module>")

    def statement(self, line: int) -> ast.stmt | None:
        """The innermost statement that covers a line."""
        return self._statements.get(line)

    @cached_property
    def _statements(self) -> dict[int, ast.stmt]:
        return {
            line: node
            for node in ast.walk(self.tree)  # outer statements first, so inner ones replace them
            if isinstance(node, ast.stmt)
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
        }

    @cached_property
    def imports(self) -> dict[str, str]:
        """The top-level package behind each imported name."""
        names = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    module = getattr(node, "module", None) or alias.name
                    names[alias.asname or alias.name.partition(".")[0]] = module.partition(".")[0]
        return names


@lru_cache(maxsize=512)
def _file(path: str, text: str) -> File:
    return File(path, text)


class Sources:
    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts

    def file(self, path: str) -> File:
        return _file(path, self._texts.get(path, ""))

    def mentioning(self, word: str) -> list[File]:
        return [self.file(path) for path, text in self._texts.items() if word in text]

    def location(self, place: Place, certainty: Certainty = "measured") -> Location:
        lines = self.file(place.file).lines
        text = lines[place.line - 1].rstrip() if 0 < place.line <= len(lines) else ""
        return Location(place.file, place.line, place.function, text or None, certainty)

    def statement_start(self, place: Place) -> Place:
        """Before Python 3.8, a call that spans lines is reported at its last argument."""
        statement = self.file(place.file).statement(place.line)
        simple = statement is not None and not hasattr(statement, "body")
        return place._replace(line=statement.lineno) if statement and simple else place

    def expressions(self, place: Place) -> list[ast.AST]:
        """All of the statement at a place; of an `if` or a loop, only its header."""
        statement = self.file(place.file).statement(place.line)
        parts = ast.iter_child_nodes(statement) if statement else ()
        return [
            n for p in parts if not isinstance(p, ast.stmt | ast.ExceptHandler) for n in ast.walk(p)
        ]

    def calls(self, place: Place) -> list[str]:
        """What the statement calls, as written: "model.predict", "np.stack"."""
        return [ast.unparse(n.func) for n in self.expressions(place) if isinstance(n, ast.Call)]

    def calls_any(self, place: Place, names: tuple[str, ...]) -> bool:
        return any(call.rpartition(".")[2] in names for call in self.calls(place))


def last_name(node: ast.AST) -> str:
    """`by_name` for `self.by_name[key]`, and for `self.by_name.setdefault(key, [])`."""
    while True:
        match node:
            case ast.Subscript(value=inner):
                node = inner
            case ast.Call(func=ast.Attribute(attr="setdefault" | "get", value=inner)):
                node = inner
            case ast.Attribute(attr=name) | ast.Name(id=name):
                return name
            case _:
                return ""
