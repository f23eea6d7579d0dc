"""`%%tensormedic` and `%tensormedic`."""

import inspect
import os
import re

from tensormedic.runtime.api.record import cells, display, recovery
from tensormedic.runtime.api.record.helper import Helper
from tensormedic.runtime.api.record.rebuilds import Rebuilds
from tensormedic.runtime.api.record.recorder import Recording
from tensormedic.runtime.store.writer import DEFAULT_PARENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_loaded: "list[Rebuilds]" = []


def load(shell: "Any") -> None:
    unload(shell)
    rebuilds = Rebuilds()
    _loaded.append(rebuilds)
    shell.events.register("pre_run_cell", rebuilds.cell_began)
    shell.events.register("post_run_cell", rebuilds.cell_ended)

    def tensormedic(line: str, cell: "str | None" = None) -> object:
        """%%tensormedic [DIR] diagnoses the memory of this cell, and records it in a folder in DIR.

        %tensormedic [DIR] shows the latest recording again, also after the kernel has died.
        """
        folder = os.path.expanduser(re.sub(r"(^|\s)#.*", "", line).strip().strip("'\""))
        if folder.startswith("-"):
            display.write("tensormedic: it takes no options.\n%s\n" % inspect.getdoc(tensormedic))
        elif cell is None:
            _show(recovery.to_show(folder or DEFAULT_PARENT, None if folder else last[0]))
        else:
            run = cells.prepare(shell, cell)
            with Recording(None, True, folder or DEFAULT_PARENT, rebuilds.cell_ended) as recording:
                last[0] = recording.folder
                return run()
        return None

    last: "list[str | None]" = [None]
    shell.register_magic_function(tensormedic, "line_cell")
    dead = recovery.latest_dead(DEFAULT_PARENT)
    if dead is not None:
        display.write("tensormedic: %s did not finish; %%tensormedic shows it\n" % dead)


def unload(shell: "Any") -> None:
    while _loaded:
        rebuilds = _loaded.pop()
        rebuilds.hooks.remove()
        shell.events.unregister("pre_run_cell", rebuilds.cell_began)
        shell.events.unregister("post_run_cell", rebuilds.cell_ended)


def _show(folder: "str | None") -> None:
    if folder is None:
        display.write("tensormedic: no recording is there; start a cell with %%tensormedic\n")
    else:
        display.show(Helper(os.path.abspath(folder)).answer())
