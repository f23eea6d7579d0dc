"""Starts the command as a helper, from this interpreter or from one that is installed beside it."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

from tensormedic.runtime.shared import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATIENCE_S = 120
_NEEDS = ("psutil", "rich", "jinja2", "pynvml")
_PACKAGE_PARENT = os.path.abspath(os.path.join(__file__, *[".."] * 5))
# Without the current folder on its path, where a file of the user's could hide a module.
_START = (
    "import sys; sys.path[:] = [*filter(None, sys.path), %a]; "
    "from tensormedic.__main__ import main; sys.exit(main())"
)
# The shell leaves at once. As our child, the helper would hang a program that waits for all of its.
_SHELL, _DETACHED = "/bin/sh", 'exec 3<&0; "$@" <&3 3<&- &'
_NO_WINDOW_OR_CTRL_C = 0x08000200  # CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP


def _command() -> "list[str] | None":
    if sys.version_info >= (3, 10) and all(map(find_spec, _NEEDS)):
        return [sys.executable, "-c", _START % _PACKAGE_PARENT]
    # This environment's own script would only say that its Python is too old.
    own = os.path.realpath(os.path.dirname(sys.executable))
    folders = [each for each in os.get_exec_path() if os.path.realpath(each) != own]
    found = shutil.which("tensormedic", path=os.pathsep.join(folders))
    return [os.path.abspath(found)] if found else None


class Helper:
    """A process that diagnoses a recording. With a pid, it samples that until `answer`."""

    def __init__(self, folder: str, pid: "int | None" = None) -> None:
        self._folder = folder
        self._process: "subprocess.Popen[bytes] | None" = None
        command = _command()
        environment = {k: v for k, v in os.environ.items() if k != wire.RECORDING_VARIABLE}
        if command is None:
            return
        command += ["_attend", folder, str(pid)] if pid else ["_attend", folder]
        detaches = sys.platform != "win32" and os.path.exists(_SHELL)
        try:
            self._process = subprocess.Popen(
                [_SHELL, "-c", _DETACHED, "sh"] * detaches + command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
                # Interrupting the program, or a kernel, must not reach it.
                start_new_session=True,
                creationflags=_NO_WINDOW_OR_CTRL_C if sys.platform == "win32" else 0,
            )
        except OSError:
            return
        if detaches:
            self._process.wait()

    def answer(self) -> "dict[str, Any]":
        """Returns the report as `text`, and if the helper ran, as `report` and `html` too."""
        if self._process is None:
            why = "the diagnosis needs the command, installed on Python 3.10 or later"
            return {"text": "%s: tensormedic report %s\n" % (why, self._folder)}
        try:
            told: "dict[str, Any]" = json.loads(self._process.communicate(b"\n", _PATIENCE_S)[0])
        except (OSError, ValueError, subprocess.TimeoutExpired):
            self._process.kill()
            self._process.wait()
            return {"text": "no diagnosis came back; try: tensormedic report %s\n" % self._folder}
        return told
