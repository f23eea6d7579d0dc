"""Each finding's page, which is the docstring of its rule."""

import ast
from pathlib import Path

_RULES = Path(__file__).parent / "rules"


def ids() -> list[str]:
    return sorted(path.stem.replace("_", "-") for path in _RULES.rglob("[a-z]*.py"))


def page(id: str) -> str:
    """Read from the source, since python -OO drops docstrings."""
    source = next(_RULES.rglob(f"{id.replace('-', '_')}.py")).read_text(encoding="utf-8")
    return ast.get_docstring(ast.parse(source)) or ""
