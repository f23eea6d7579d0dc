"""Changes one method call in the user's own line, so that a fix can replace that line."""

import ast
from dataclasses import dataclass

from tensormedic.analysis.finding import Location
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Place

# A span of a line in bytes, as the parser counts, and the text to put there.
Edit = tuple[int, int, str]


@dataclass(frozen=True)
class MethodCall:
    """A call whose name and arguments lie on one line."""

    line: str
    node: ast.Call
    method: ast.Attribute

    @property
    def link(self) -> tuple[int, int]:
        """The span from the dot to the closing bracket."""
        name_starts = (self.method.end_col_offset or 0) - len(self.method.attr)
        return self.line.encode().rindex(b".", 0, name_starts), self.node.end_col_offset or 0

    def argument(self, name: str) -> ast.expr | None:
        """Returns the first argument, which may be given by this name."""
        named = (each.value for each in self.node.keywords if each.arg == name)
        return next(iter(self.node.args), None) or next(named, None)

    def edited(self, *edits: Edit) -> str | None:
        """Returns the changed line without its comment, or None if it has a string.

        A string may be a secret or a path, and a fix is shared as it is.
        """
        text = self.line.partition("#")[0].encode()
        if b"'" in text or b'"' in text:
            return None
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new.encode() + text[end:]
        return text.decode().strip()


def span(node: ast.expr) -> tuple[int, int]:
    return node.col_offset, node.end_col_offset or 0


def calls(sources: Sources, location: Location | None, name: str) -> list[MethodCall]:
    """Returns the calls of a method on that line."""
    if location is None:
        return []
    return [
        MethodCall(location.source, node, node.func)
        for node in sources.expressions(Place(location.file, location.line, location.function))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        if node.func.attr == name and node.func.end_lineno == node.end_lineno == location.line
        if location.source and f".{name}" in location.source
    ]
