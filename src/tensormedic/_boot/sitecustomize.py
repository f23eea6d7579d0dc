"""Starts the probe in every Python that the diagnosed command launches.

PYTHONPATH reaches interpreters of any age, so this folder holds one file, and Python 2.7 parses it.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
# A private name, so that a tensormedic installed in the user's environment is left alone.
_PACKAGE = "_tensormedic_inside"


def _start_probe():
    # type: () -> None
    folder = os.environ.get("TENSORMEDIC_RECORDING")
    if folder is None or sys.version_info < (3, 6) or _PACKAGE in sys.modules:
        return
    package = type(sys)(_PACKAGE)
    package.__path__ = [os.path.join(os.path.dirname(_HERE), "runtime")]
    sys.modules[_PACKAGE] = package
    __import__(_PACKAGE + ".probe.lifecycle")
    package.probe.lifecycle.start(folder)


def _run_hidden_sitecustomize():
    # type: () -> None
    """Runs the sitecustomize that this file displaced, since Python loads only one."""
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        # The import that is running this file fails unless it finds an entry.
        sys.modules.setdefault("sitecustomize", ours)


if __name__ == "sitecustomize":
    sys.path[:] = [
        entry for entry in sys.path if os.path.normcase(entry) != os.path.normcase(_HERE)
    ]
    try:
        _start_probe()
    except Exception:  # The report says that this process was seen from outside only.
        pass
    _run_hidden_sitecustomize()
