"""Tells the user's own code from libraries."""

import os
import sys
from types import ModuleType

from ..shared.terms import FRAMEWORKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Callable

    Place = tuple[str, int, str]  # file, line, function

_INSTALL_FOLDERS = ("site-packages", "dist-packages")
_PACKAGE = os.path.abspath(os.path.join(__file__, "..", "..", ".."))
_OURS, _DEMOS = (os.path.normcase(os.path.join(_PACKAGE, *p, "")) for p in ([], ["_demos"]))
# An old virtualenv links to a few of the standard modules, and finds the rest in place.
_STANDARD_LIBRARY = tuple(
    os.path.normcase(os.path.join(os.path.dirname(resolve(os.__file__)), ""))
    for resolve in (os.path.abspath, os.path.realpath)
)
_START_FOLDER = os.getcwd()
# Started with -m, these run the user's code without being it.
_LAUNCHERS = FRAMEWORKS | {"pytest", "coverage", "debugpy", "ipykernel", "IPython", "joblib", "pip"}
_STACK_DEPTH = 6
_COMPREHENSIONS = ("<listcomp>", "<dictcomp>", "<setcomp>")

module_namespace: "Callable[[object], dict[str, Any]]" = vars(ModuleType)["__dict__"].__get__
_owners: "dict[str, str]" = {}
known_library = _owners.get  # `owner` without a Python call; None if it was not asked before
_origins: "dict[str, dict[int, Place]]" = {}  # for each file that AutoGraph wrote, by line
_MAX_GENERATED = 500
_cell_names: "dict[str, str]" = {}


def owner(filename: str) -> str:
    """Returns the library that a file belongs to, or "" for the user's own."""
    name = _owners.get(filename)
    if name is None:
        if len(_owners) > 50000:  # AutoGraph makes up a file for each conversion
            _owners.clear()
        name = _owners[filename] = _find_owner(filename)
    return name


def _find_owner(filename: str) -> str:
    if filename in _origins:
        return ""
    if filename in _cell_names:
        return "" if _cell_names[filename] else "IPython"
    if filename.startswith("<"):
        return "" if filename.startswith(("<stdin>", "<ipython-input-")) else "python"
    path = os.path.normcase(absolute(filename))
    if path.startswith(_OURS) and not path.startswith(_DEMOS):
        return "tensormedic"
    package = _installed_package(absolute(filename))
    if package:
        return "" if package == _main_package() else package
    if path.startswith(_STANDARD_LIBRARY):
        return "python"
    generated = _is_temporary(os.path.basename(path)) and filename != _main_file()
    return "autograph" if generated else ""


def _is_temporary(name: str) -> bool:
    """Returns whether AutoGraph wrote the file. Older ones leave its name to `tempfile`."""
    temporary = name.startswith("tmp") and len(name) == len("tmp12345678.py")
    return temporary or name.startswith("__autograph_generated_file")


def _installed_package(path: str) -> str:
    parts = path.replace("\\", "/").split("/")
    for index in range(len(parts) - 2, -1, -1):
        if parts[index] in _INSTALL_FOLDERS:
            return parts[index + 1].partition(".")[0]
    return ""


def _main_file() -> str:
    filename = namespace(sys.modules.get("__main__")).get("__file__")
    return filename if type(filename) is str else ""


def _main_package() -> str:
    """Returns the installed package that is run as the program. It counts as the user's own."""
    package = _installed_package(_main_file())
    return "" if package in _LAUNCHERS else package


def name_cell(filename: str, name: str) -> None:
    """Gives a cell's file the name that the user sees. With no name, it is not the user's."""
    _cell_names[filename] = name
    _owners.pop(filename, None)


def absolute(filename: str) -> str:
    """Returns a file's full path. Before Python 3.9, the script's is relative to the start."""
    if _cell_names.get(filename):
        return _cell_names[filename]
    if filename.startswith("<"):
        return filename
    return os.path.normpath(os.path.join(_START_FOLDER, filename))


def namespace(module: object) -> "dict[str, Any]":
    """Returns a module's globals, without waking a lazy module."""
    return module_namespace(module) if issubclass(type(module), ModuleType) else {}


def module_owner(module: object) -> str:
    names = namespace(module)
    filename = names.get("__file__")
    if type(filename) is str:
        compiled = filename.endswith((".so", ".pyd"))
        return owner(filename) or ("extension" if compiled else "")
    name = names.get("__name__")
    return "" if type(name) is str and name == "__main__" else "python"


def place(frame: "FrameType") -> "Place":
    file, line, function = _place(frame.f_code, frame.f_lineno or frame.f_code.co_firstlineno)
    # One line is one place, though before 3.12 a comprehension on it has a frame of its own.
    if function in _COMPREHENSIONS and frame.f_back is not None:
        function = place(frame.f_back)[2]
    return file, line, function


def definition(code: "CodeType") -> "Place":
    return _place(code, code.co_firstlineno)


def _place(code: "CodeType", line: int) -> "Place":
    origins = _origins.get(code.co_filename)
    if origins is None:
        return absolute(code.co_filename), line, code.co_name
    return origins[max((each for each in origins if each <= line), default=min(origins))]


def adopt_generated(source_map: "dict[Any, Any]") -> None:
    """Counts AutoGraph's rewrite of a user's function as the user's, as py_function runs it."""
    filename = next(iter(source_map)).filename if source_map else None
    if filename is None or filename in _origins or len(_origins) >= _MAX_GENERATED:
        return
    origins = {
        line.lineno: (absolute(found.loc.filename), found.loc.lineno, found.function_name or "")
        for line, found in source_map.items()
        if not owner(found.loc.filename)
    }
    if origins:
        _origins[filename] = origins
        _owners[filename] = ""


def is_generated(filename: str) -> bool:
    return filename in _origins


def nearest(frame: "FrameType | None") -> "FrameType | None":
    """Returns the user's innermost frame, from this one outwards."""
    while frame is not None and owner(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def stack(frame: "FrameType | None") -> "tuple[Place, ...]":
    """Returns the user's lines that led to a frame, innermost first."""
    places: "list[Place]" = []
    frame = nearest(frame)
    while frame is not None and len(places) < _STACK_DEPTH:
        places.append(place(frame))
        frame = nearest(frame.f_back)
    return tuple(places)


def _is_written_by_user(module: object) -> bool:
    return not module_owner(module) and not is_generated(namespace(module).get("__file__", ""))


class Modules:
    """The user's imported modules, looked for again only when an import has happened."""

    def __init__(self) -> None:
        self._seen_count = 0
        self._main = ""
        self.names: "list[str]" = []
        self._files: "set[str]" = set()

    def new_files(self) -> "list[str]":
        if _main_file() != self._main:
            # With -m, the main package is imported before it becomes `__main__`.
            self._main = _main_file()
            _owners.clear()
        elif len(sys.modules) == self._seen_count:
            return []
        modules = sys.modules.copy()
        self._seen_count = len(modules)
        names = [name for name, module in modules.items() if _is_written_by_user(module)]
        names.sort(key=lambda name: name != "__main__")
        # `__mp_main__` is a second name. A variable rebound between two visits would count twice.
        first = {id(modules[name]): name for name in reversed(names)}
        self.names = [name for name in names if first[id(modules[name])] == name]
        files = [namespace(modules[name]).get("__file__") for name in self.names]
        found = {absolute(file) for file in files if file}
        new = sorted(found - self._files)
        self._files |= found
        return new

    def defined_in(self, filename: str) -> "list[str]":
        """Returns the module whose top level this file is. A cell runs in `__main__`."""
        files = {name: namespace(sys.modules.get(name)).get("__file__") for name in self.names}
        return [name for name, file in files.items() if file == filename][:1] or ["__main__"]

    @classmethod
    def current_files(cls) -> "list[str]":
        return cls().new_files()
