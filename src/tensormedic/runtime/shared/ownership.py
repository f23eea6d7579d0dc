"""Tells from a file's path whether its code is the user's own or a library's."""

import os

from .terms import FRAMEWORKS

_INSTALL_FOLDERS = ("site-packages", "dist-packages")
_PACKAGE = os.path.abspath(os.path.join(__file__, "..", "..", ".."))
_OURS, _DEMOS = (os.path.normcase(os.path.join(_PACKAGE, *p, "")) for p in ([], ["_demos"]))
# Started with -m, these run the user's code without being it.
_LAUNCHERS = FRAMEWORKS | {"pytest", "coverage", "debugpy", "ipykernel", "IPython", "joblib", "pip"}


class Ownership:
    """Judges the files of one process, which started in a folder with a standard library."""

    def __init__(self, start_folder: str, standard_library: "list[str]") -> None:
        self.start_folder, self.standard_library = start_folder, standard_library

    @classmethod
    def of_this_process(cls) -> "Ownership":
        # An old virtualenv links to a few of the standard modules, and finds the rest in place.
        folders = [os.path.dirname(way(os.__file__)) for way in (os.path.abspath, os.path.realpath)]
        return cls(os.getcwd(), [os.path.normcase(os.path.join(each, "")) for each in folders])

    def absolute(self, filename: str) -> str:
        """Returns a file's full path. Before Python 3.9, the script's is relative to the start."""
        if filename.startswith("<"):
            return filename
        return os.path.normpath(os.path.join(self.start_folder, filename))

    def owner(self, filename: str, main_file: str) -> str:
        """Returns the library that a file belongs to, or "" for the user's own.

        An installed package that is run as the program counts as the user's own.
        """
        if filename.startswith("<"):
            return "" if filename.startswith(("<stdin>", "<ipython-input-")) else "python"
        path = os.path.normcase(self.absolute(filename))
        if path.startswith(_OURS) and not path.startswith(_DEMOS):
            return "tensormedic"
        package = _installed_package(self.absolute(filename))
        if package:
            is_program = package == _installed_package(main_file) and package not in _LAUNCHERS
            return "" if is_program else package
        if path.startswith(tuple(self.standard_library)):
            return "python"
        generated = _is_temporary(os.path.basename(path)) and filename != main_file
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
