"""`%%tensormedic` and `%tensormedic`."""

import ast
import glob
import os

from tensormedic._in_process import display
from tensormedic._in_process.helper import Helper
from tensormedic._in_process.rebuilds import Rebuilds
from tensormedic._in_process.recorder import Recording
from tensormedic.recording import RUN_FILE
from tensormedic.recording.writer import DEFAULT_PARENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_END_BYTES = 16 * 1024
_loaded: "list[Rebuilds]" = []


def load(shell: "Any") -> None:
    unload(shell)
    rebuilds = Rebuilds()
    _loaded.append(rebuilds)
    shell.events.register("pre_run_cell", rebuilds.cell_began)
    shell.events.register("post_run_cell", rebuilds.cell_ended)

    def tensormedic(line: str, cell: "str | None" = None) -> object:
        """%%tensormedic [DIR] diagnoses the memory of this cell, and records it in DIR.

        %tensormedic [DIR] shows that recording, or the latest, also after the kernel has died.
        """
        folder = os.path.expanduser(line.strip().strip("'\"")) or None
        if cell is None:
            _show_again(folder)
            return None
        recording = Recording(folder, show=True)
        recording._rebuilds = rebuilds.cell_ended
        statements, last = _compile(shell, cell)
        with recording:
            exec(statements, shell.user_global_ns, shell.user_ns)
            value = eval(last, shell.user_global_ns, shell.user_ns)
        return None if cell.rstrip().endswith(";") else value

    shell.register_magic_function(tensormedic, "line_cell")
    latest = _latest()
    if latest is not None and not _has_ended(latest):
        display.write("tensormedic: %s did not finish; %%tensormedic shows it\n" % latest)


def unload(shell: "Any") -> None:
    while _loaded:
        rebuilds = _loaded.pop()
        rebuilds.hooks.remove()
        shell.events.unregister("pre_run_cell", rebuilds.cell_began)
        shell.events.unregister("post_run_cell", rebuilds.cell_ended)


def _compile(shell: "Any", cell: str) -> "tuple[Any, Any]":
    """Its statements, and the expression whose value the cell shows."""
    # The comment stands for the magic's own line, so that numbers are those in the editor.
    text = shell.transform_cell("# %%tensormedic\n" + cell)
    filename = shell.compile.cache(text, len(shell.history_manager.input_hist_parsed) - 1)
    tree = shell.transform_ast(shell.compile.ast_parse(text, filename))
    last = ast.parse("None", mode="eval")
    if tree.body and isinstance(tree.body[-1], ast.Expr):
        last = ast.Expression(tree.body.pop().value)
    return shell.compile(tree, filename, "exec"), shell.compile(last, filename, "eval")


def _latest() -> "str | None":
    files = glob.glob(os.path.join(DEFAULT_PARENT, "notebook-*", RUN_FILE))
    return os.path.dirname(max(files, key=os.path.getmtime)) if files else None


def _has_ended(folder: str) -> bool:
    try:
        with open(os.path.join(folder, RUN_FILE), "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _END_BYTES))
            return b'{"kind":"exit"' in file.read()
    except OSError:  # another user's
        return True


def _show_again(folder: "str | None") -> None:
    folder = folder or _latest()
    if folder is None:
        display.write("tensormedic: nothing is recorded yet; start a cell with %%tensormedic\n")
    elif not os.path.exists(os.path.join(folder, RUN_FILE)):
        display.write("tensormedic: %s is not a recording\n" % folder)
    else:
        display.show(Helper(os.path.abspath(folder)).answer())
