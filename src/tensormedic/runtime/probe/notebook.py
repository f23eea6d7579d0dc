"""What IPython keeps behind the user's back, and what it calls their cells."""

import os
import sys

from ..shared.terms import CELL_PREFIX, TRACEBACK
from . import usercode
from .heap.roots import LATEST_OUTPUTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .heap.nodes import Node
    from .usercode import Place

_OLD_CELL_PREFIX = "<ipython-input-"
_MAGIC_CALL = "get_ipython().run_cell_magic("
_NOTABLE_BYTES = 1024 * 1024
_MOST_KEPT = 40

_numbers: "dict[str, int]" = {}  # of the cells that the magic compiled, by file name


def kept(nodes: "list[Node]") -> "list[dict[str, object]]":
    """Returns what a walk found under the history, the largest first."""
    roots = [
        node
        for node in nodes
        if node.parent is None
        and node.bytes >= _NOTABLE_BYTES
        and (node.path in LATEST_OUTPUTS or node.path.startswith(("Out[", TRACEBACK)))
    ]
    roots.sort(key=lambda node: -node.bytes)
    return [
        {"path": n.path, "type": n.type, "bytes": int(n.bytes), "gpu_bytes": int(n.gpu_bytes)}
        for n in roots[:_MOST_KEPT]
    ]


def last_error_place() -> "Place | None":
    entry, place = getattr(sys, "last_traceback", None), None
    while entry is not None:
        code = entry.tb_frame.f_code
        if not usercode.owner(code.co_filename):
            place = usercode.absolute(code.co_filename), entry.tb_lineno, code.co_name
        entry = entry.tb_next
    return place


def shell() -> "Any":
    """Returns IPython's shell, or None outside it."""
    names = usercode.namespace(sys.modules.get("IPython.core.interactiveshell"))
    cls = names.get("InteractiveShell")
    return cls.instance() if cls and cls.initialized() else None


def number_cell(filename: str, number: int) -> None:
    _numbers[filename] = number


def cells() -> "dict[str, str]":
    """Gives each cell that has run the name that the user sees. Returns their texts by name."""
    texts, running = {}, shell()
    cache = usercode.namespace(sys.modules.get("linecache")).get("cache", {})
    history = getattr(getattr(running, "history_manager", None), "input_hist_parsed", ())
    by_text = {text.strip(): number for number, text in enumerate(history) if text}
    for filename, entry in list(cache.items()) if running else ():
        text = "".join(entry[2]) if len(entry) == 4 else ""
        number = text and _cell_number(running, filename)
        if not number and text.strip() in by_text and not os.path.exists(filename):
            number = str(by_text[text.strip()])
        if not number:
            continue
        name = "%s%s]" % (CELL_PREFIX, number)
        # A cell under a magic is compiled twice: as a call of the magic, and as its own code.
        is_wrapper = text.startswith(_MAGIC_CALL)
        usercode.name_cell(filename, "" if is_wrapper else name)
        if not is_wrapper:
            texts[name] = text
    return texts


def _cell_number(running: "Any", filename: str) -> str:
    if filename.startswith(_OLD_CELL_PREFIX):
        return filename[len(_OLD_CELL_PREFIX) :].partition("-")[0]
    # ipykernel names a cell by a hash of its text. IPython has a table of the numbers only from 8.
    table = getattr(running.compile, "_filename_map", {})
    return str(_numbers.get(filename) or table.get(filename, ""))
