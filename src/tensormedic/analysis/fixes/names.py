"""Spells a library's function with the names of the user's file, so that a fix can be pasted."""

import ast
import re
from collections.abc import Iterator

from tensormedic.analysis.source.files import File, Sources
from tensormedic.runtime.shared.terms import CELL_PREFIX


def spell(dotted: str, sources: Sources, path: str) -> tuple[list[str], str]:
    """Returns the imports that the file at `path` lacks for a full name, and that name there."""
    is_cell = path.startswith(CELL_PREFIX)  # cells share their names
    cells = [each for each in sources.files() if is_cell and each.path.startswith(CELL_PREFIX)]
    spellings = [
        name + dotted.removeprefix(meaning)
        for file in cells or [sources.file(path)]
        for name, meaning in _bindings(file)
        if f"{dotted}.".startswith(f"{meaning}.")
    ]
    if not spellings:
        return [f"import {dotted.partition('.')[0]}"], dotted
    return [], min(spellings, key=len)


def _bindings(file: File) -> Iterator[tuple[str, str]]:
    """Yields each global name that an import binds, with what it stands for."""
    for node in ast.walk(file.tree):
        if isinstance(node, ast.Import | ast.ImportFrom) and file.function_of(node) is None:
            for alias in node.names:
                if isinstance(node, ast.ImportFrom):
                    meaning = f"{'.' * node.level}{node.module}.{alias.name}"
                    name = alias.asname or alias.name
                else:
                    meaning = alias.name if alias.asname else alias.name.partition(".")[0]
                    name = alias.asname or meaning
                yield name, re.sub(r"^tensorflow\.compat\.v[12]", "tensorflow", meaning)
