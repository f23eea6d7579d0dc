"""What IPython keeps behind the user's back, and what it calls their cells."""

import sys

from . import usercode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Variables = list[tuple[str, Any]]

TRACEBACK = "sys.last_traceback"

_SHELLS_OWN = frozenset(["In", "Out", "_ih", "_oh", "_dh", "get_ipython", "exit", "quit"])
_OLD_CELL_PREFIX = "<ipython-input-"


def _is_shells(name: str) -> bool:
    """`_`, `_7`, `_i`, `_iii` and `_i7` too."""
    rest = name[1:].lstrip("i")
    return name in _SHELLS_OWN or (name[:1] == "_" and (not rest or rest.isdigit()))


def split(namespace: "dict[str, Any]") -> "tuple[Variables, Variables]":
    """The user's variables, and the history. Walked last, that shows only what it alone holds."""
    named = [pair for pair in list(namespace.items()) if pair[0][:2] != "__"]
    outputs = namespace.get("_oh")
    if type(outputs) is not dict:
        return named, []
    history = [("Out[%d]" % n, value) for n, value in list(outputs.items()) if type(n) is int]
    history += [(name, namespace.get(name)) for name in ("_", "__", "___")]
    return [pair for pair in named if not _is_shells(pair[0])], history


def cells() -> "dict[str, str]":
    """Gives each cell that has run the name that the user sees. Returns their texts by name."""
    application = usercode.namespace(sys.modules.get("IPython")).get("get_ipython")
    shell = application and application()
    texts = {}
    cache = usercode.namespace(sys.modules.get("linecache")).get("cache", {})
    for filename, entry in list(cache.items()) if shell else ():
        number = _cell_number(shell, filename)
        if number and len(entry) == 4:
            name = "Cell In[%s]" % number
            usercode.name_cell(filename, name)
            texts[name] = "".join(entry[2])
    return texts


def _cell_number(shell: "Any", filename: str) -> str:
    if filename.startswith(_OLD_CELL_PREFIX):
        return filename[len(_OLD_CELL_PREFIX) :].partition("-")[0]
    # ipykernel names a cell by a hash of its text, and only this table has its number.
    return str(getattr(shell.compile, "_filename_map", {}).get(filename, ""))
