"""Runs a cell's body so that its lines have the numbers that the editor shows."""

import ast

from tensormedic.runtime.probe import notebook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

# These compile the body under a name of their own, which would hide the user's lines.
_WRAPPING_MAGICS = ("%%time", "%%capture")
_CALL_PENDING = "__import__('sys').modules[%r]._pending.pop()()\n" % __name__
_pending: "list[Callable[[], object]]" = []


def prepare(shell: "Any", cell: str) -> "Callable[[], object]":
    """Returns a function that runs the cell, and gives the value that the cell shows."""
    first, _, rest = cell.lstrip("\n").partition("\n")
    if not first.startswith("%%"):
        return _compile(shell, cell)
    name, _, arguments = first.strip().partition(" ")
    if name not in _WRAPPING_MAGICS:
        return lambda: shell.run_cell_magic(name[2:], arguments, rest)
    body = prepare(shell, rest)

    def run() -> object:
        _pending.append(body)
        return shell.run_cell_magic(name[2:], arguments, _CALL_PENDING)

    return run


def _compile(shell: "Any", body: str) -> "Callable[[], object]":
    history = shell.history_manager
    typed = history.input_hist_raw[-1]
    start = typed.rfind(body.rstrip())
    magic_lines = typed.count("\n", 0, start) if start > 0 else 1
    text = "# %%tensormedic\n" + "#\n" * (magic_lines - 1) + body
    text = shell.transform_cell(text)
    number = len(history.input_hist_raw) - 1
    filename = shell.compile.cache(text, number)
    notebook.number_cell(filename, number)
    tree = shell.transform_ast(shell.compile.ast_parse(text, filename))
    last = ast.parse("None", mode="eval")
    if tree.body and isinstance(tree.body[-1], ast.Expr) and not body.rstrip().endswith(";"):
        last = ast.Expression(tree.body.pop().value)
    statements, value = shell.compile(tree, filename, "exec"), shell.compile(last, filename, "eval")

    def run() -> object:
        exec(statements, shell.user_global_ns, shell.user_ns)
        return eval(value, shell.user_global_ns, shell.user_ns)

    return run
