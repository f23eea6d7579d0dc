"""One of the user's statements, to recognise what it does and to write it anew."""

import ast
import copy
from functools import cached_property

from tensormedic.analysis.fixes import names
from tensormedic.analysis.source.files import Sources, last_name
from tensormedic.recording.model import Place

_LONGEST_REWRITE = 200


class Statement:
    def __init__(self, place: Place, sources: Sources) -> None:
        self.place, self.sources = place, sources
        self.file = sources.file(place.file)
        self.node = self.file.statement(place.line)
        self.nodes = sources.expressions(place)

    def call(self, *functions: str) -> ast.Call | None:
        calls = (each for each in self.nodes if isinstance(each, ast.Call))
        return next((each for each in calls if last_name(each.func) in functions), None)

    @cached_property
    def reads(self) -> set[str]:
        named = (each for each in self.nodes if isinstance(each, ast.Name | ast.Attribute))
        return {last_name(each) for each in named if isinstance(each.ctx, ast.Load)}

    @property
    def target(self) -> str | None:
        """What a plain assignment binds."""
        is_plain = isinstance(self.node, ast.Assign) and len(self.node.targets) == 1
        return ast.unparse(self.node.targets[0]) if is_plain else None  # type: ignore[union-attr]

    @property
    def value(self) -> ast.expr | None:
        return getattr(self.node, "value", None)

    def with_(self, old: ast.AST, new: str) -> str | None:
        """Returns the statement with one expression replaced, unless it is too long to paste."""
        if self.node is None or hasattr(self.node, "body"):
            return None
        # A name is written as it is, so it can stand for any text.
        text = ast.unparse(copy.deepcopy(self.node, {id(old): ast.Name(new)}))
        return text if len(text) <= _LONGEST_REWRITE else None

    def with_keyword(self, call: ast.Call, name: str, value: str) -> str | None:
        keywords = [each for each in call.keywords if each.arg != name]
        changed = ast.Call(call.func, call.args, [*keywords, ast.keyword(name, ast.Name(value))])
        return self.with_(call, ast.unparse(changed))

    def spell(self, *choices: str) -> tuple[list[str], str]:
        """Returns the first of these full names that the file can write, or the last's import."""
        spelled = [names.spell(each, self.sources, self.place.file) for each in choices]
        return next((each for each in spelled if not each[0]), spelled[-1])
