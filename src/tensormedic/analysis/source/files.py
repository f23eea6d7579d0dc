"""The user's source files as they were recorded. Rules see their syntax, never their text."""

import ast
import warnings
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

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
    def parsed(self) -> ast.Module | None:
        tree = self._compiled(ast.PyCF_ONLY_AST)
        return tree if isinstance(tree, ast.Module) else None

    @property
    def compiles(self) -> bool:
        """Some mistakes parse, such as a line ahead of `from __future__`. A cell may await."""
        return self._compiled(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT) is not None

    def _compiled(self, flags: int) -> object:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the user's invalid escapes are not our news
                return compile(self.text, "<source>", "exec", flags)
        except (SyntaxError, ValueError, RecursionError):  # newer or older than our Python
            return None

    @property
    def tree(self) -> ast.Module:
        return self.parsed or ast.Module([], [])

    @cached_property
    def names(self) -> set[str]:
        """All that the code refers to. Comments, text and unused imports do not count."""
        nodes = list(ast.walk(self.tree))
        aliases = {each.asname: each.name for each in nodes if isinstance(each, ast.alias)}
        keys = [k for each in nodes if isinstance(each, ast.Dict) for k in each.keys]
        names = {getattr(each, field, "") for each in nodes for field in ("id", "attr", "arg")}
        names |= {each.value for each in keys if isinstance(each, ast.Constant)}
        return {str(aliases.get(each, each)) for each in names if each}

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def function_of(self, node: ast.AST) -> Function | None:
        return next((each for each in self.ancestors(node) if isinstance(each, Function)), None)

    def loops_around(self, node: ast.AST) -> list[ast.For | ast.While]:
        """Returns the loops whose body holds the node, innermost first."""
        lineage = pairwise([node, *self.ancestors(node)])
        return [b for a, b in lineage if isinstance(b, ast.For | ast.While) and a in b.body]

    def class_of(self, node: ast.AST) -> str | None:
        return next((a.name for a in self.ancestors(node) if isinstance(a, ast.ClassDef)), None)

    def place(self, node: ast.stmt | ast.expr) -> Place:
        function = self.function_of(node)
        return Place(self.path, node.lineno, function.name if function else "<module>")

    def statement(self, line: int) -> ast.stmt | None:
        """Returns the innermost statement that covers a line."""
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
    def imports(self) -> list[tuple[str, str]]:
        """Each imported name, with the top-level package behind it."""
        return [
            ((each.asname or each.name).partition(".")[0], module.partition(".")[0])
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Import | ast.ImportFrom)
            for each in node.names
            for module in [getattr(node, "module", None) or each.name]
        ]


@lru_cache(maxsize=512)
def _file(path: str, text: str) -> File:
    return File(path, text)


class Sources:
    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts

    def file(self, path: str) -> File:
        return _file(path, self._texts.get(path, ""))

    def files(self) -> list[File]:
        return list(map(self.file, self._texts))

    def nodes(self) -> Iterator[tuple[File, ast.AST]]:
        return ((file, node) for file in self.files() for node in ast.walk(file.tree))

    def refers_to(self, name: str) -> bool:
        return any(name in file.names for file in self.files())

    def location(self, place: Place, certainty: Certainty = "measured") -> Location:
        lines = self.file(place.file).lines
        text = lines[place.line - 1].rstrip() if 0 < place.line <= len(lines) else ""
        return Location(place.file, place.line, place.function, text or None, certainty)

    def statement_start(self, place: Place) -> Place:
        """Returns a statement's first line. Before 3.8, Python gives a call's last argument."""
        statement = self.file(place.file).statement(place.line)
        simple = statement is not None and not hasattr(statement, "body")
        return place._replace(line=statement.lineno) if statement and simple else place

    def expressions(self, place: Place) -> list[ast.AST]:
        """Returns the nodes of the statement at a place; of an `if` or a loop, only its header."""
        statement = self.file(place.file).statement(place.line)
        parts = ast.iter_child_nodes(statement) if statement else ()
        header = (each for each in parts if not isinstance(each, ast.stmt | ast.ExceptHandler))
        return [node for part in header for node in ast.walk(part)]

    def start_location(self, place: Place, certainty: Certainty = "measured") -> Location:
        return self.location(self.statement_start(place), certainty)

    def calls(self, place: Place) -> list[str]:
        """Returns what the statement calls, as written: "model.predict", "np.stack"."""
        return [ast.unparse(n.func) for n in self.expressions(place) if isinstance(n, ast.Call)]

    def methods(self, place: Place) -> list[str]:
        return [call.rpartition(".")[2] for call in self.calls(place)]

    def calls_any(self, place: Place, names: tuple[str, ...]) -> bool:
        return any(each in names for each in self.methods(place))


def last_name(node: ast.AST) -> str:
    """Returns `by_name` for `self.by_name[key]`, and for `self.by_name.setdefault(key, [])`."""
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
