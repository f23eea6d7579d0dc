"""The probe's life under `run`, from the interpreter's start through fork and exit."""

import atexit
import os
import sys

from .frameworks.tensorflow import pool
from .probe import Probe

_FORK_WARNING = r"This process \(pid=\d+\) is multi-threaded"


class _Lifecycle:
    """Keeps one live probe in this process and in each child forked from it."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._probe = Probe(folder, None)
        self._probe.start()
        atexit.register(self._at_exit)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=_excuse_our_thread, after_in_child=self._restart)
        elif hasattr(os, "fork"):  # Python 3.6
            self._plain_fork = os.fork
            os.fork = self._fork

    def _at_exit(self) -> None:
        self._probe.stop()

    def _fork(self) -> int:
        pid: int = self._plain_fork()
        if pid == 0:
            self._restart()
        return pid

    def _restart(self) -> None:
        try:
            self._probe.investigation.abandon_line_sample()
            self._probe = Probe(self._folder, self._probe)
            self._probe.start()
        except Exception:  # the child is then seen from outside only
            return


def _excuse_our_thread() -> None:
    """Hides Python 3.12's warning about a fork beside threads, if only ours would cause it."""
    threading = sys.modules.get("threading")
    alone = threading is None or threading.active_count() == 1
    if sys.version_info >= (3, 12) and alone and "tensorflow" not in sys.modules:
        import warnings  # as the warning itself would

        warnings.filterwarnings("ignore", _FORK_WARNING, DeprecationWarning)


def start(folder: str) -> None:
    pool.govern_as_asked_by_run()
    if folder:
        _Lifecycle(folder)
