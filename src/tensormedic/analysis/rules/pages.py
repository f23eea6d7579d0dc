"""Gives each finding's page, which is the docstring of its rule's file."""

import ast
import inspect

from tensormedic.analysis.rule_set import module_of
from tensormedic.analysis.rules import RULES


def ids() -> list[str]:
    return sorted({rule.id for rule in RULES})


def page(id: str) -> str:
    """Reads it from the source, since python -OO drops docstrings."""
    module = module_of(next(rule for rule in RULES if rule.id == id))
    return ast.get_docstring(ast.parse(inspect.getsource(module))) or ""
