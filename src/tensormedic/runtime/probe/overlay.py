"""Runs patched text in the place of some source files, and leaves the files as they are.

The code keeps its own path, so `__file__`, its neighbours and the recording's lines are as usual.
No bytecode is cached for it.
"""

import json
import linecache
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

from ..shared import trials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any


def _key(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


class _Overlay:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        with open(os.path.join(folder, trials.PATCHED), encoding="utf-8") as file:
            self._texts = {_key(path): (n, text) for n, (path, text) in enumerate(json.load(file))}

    def covers(self, path: str) -> bool:
        return _key(path) in self._texts

    def lines(self, path: str) -> "list[str]":
        text = self._texts[_key(path)][1]
        lines = [line + "\n" for line in text.split("\n")]
        linecache.cache[path] = (len(text), None, lines, path)  # with no date, it never expires
        return lines

    def code(self, path: str) -> "CodeType":
        number, text = self._texts[_key(path)]
        open(os.path.join(self._folder, trials.LOADED % number), "w").close()
        return compile(text, path, "exec", dont_inherit=True)

    def script_at(self, path: str) -> "_Script":
        if not self.covers(path):
            raise ImportError
        return _Script(self, path)


class _Script:
    """Python asks whether a script is an archive before it reads it, and this says that it is."""

    def __init__(self, overlay: _Overlay, path: str) -> None:
        self._overlay, self._path = overlay, path

    def find_spec(self, name: str, target: object = None) -> "ModuleSpec | None":
        return ModuleSpec(name, self) if name == "__main__" else None  # type: ignore[arg-type]

    def invalidate_caches(self) -> None:
        return

    def get_code(self, name: str) -> "CodeType":
        return compile("__loader__.run(globals())", "<patched>", "exec")

    def run(self, names: "dict[str, Any]") -> None:
        """Undoes what Python set up for an archive, and runs the script."""
        path = self._path
        sys.path[sys.path.index(path)] = os.path.dirname(os.path.realpath(path))
        loader = SourceFileLoader(names["__name__"], path)
        names.update(__file__=path, __spec__=None, __package__=None, __loader__=loader)
        exec(self._overlay.code(path), names)


def start(folder: str) -> None:
    overlay = _Overlay(folder)
    from_file, lines_from_file = SourceFileLoader.get_code, linecache.updatecache

    def updatecache(path: str, module_globals: "Any" = None) -> "list[str]":
        """AutoGraph compiles a function from these lines, and tracebacks quote them."""
        return (
            overlay.lines(path) if overlay.covers(path) else lines_from_file(path, module_globals)
        )

    def get_code(loader: SourceFileLoader, name: str) -> "CodeType | None":
        return overlay.code(loader.path) if overlay.covers(loader.path) else from_file(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment]
    linecache.updatecache = updatecache  # type: ignore[assignment]
    sys.path_hooks.insert(0, overlay.script_at)
