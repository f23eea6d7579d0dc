"""Watches a process that we did not start, and that we never signal."""

import os
import threading

import psutil

from tensormedic._errors import UserError
from tensormedic.host import processes, system
from tensormedic.runtime.shared.wire import RECORDING_VARIABLE
from tensormedic.runtime.store import RUN_FILE
from tensormedic.runtime.store.writer import RunWriter
from tensormedic.supervisor.shm_meter import ShmMeter
from tensormedic.supervisor.watch import Watch


class Attached:
    """Stands where a `Program` does. Watching ends with the process, or on `let_go`."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._let_go = threading.Event()
        try:
            self._process = psutil.Process(pid)
            self._process.memory_info()
        except (psutil.NoSuchProcess, OverflowError):
            raise UserError(f"{pid} is neither a recording nor a running process") from None
        except (OSError, psutil.Error):
            raise UserError(f"process {pid} may not be read; watch it as its own user") from None
        self.name = processes.identify(self._process)[0]

    def recording(self) -> str | None:
        """Returns the process's recording, if it is `run` or a process under it."""
        try:
            children = self._process.children() if "run" in self._process.cmdline()[:5] else []
            named = [each.environ().get(RECORDING_VARIABLE) for each in [self._process, *children]]
        except (OSError, psutil.Error):
            return None
        return next((e for e in named if e and os.path.exists(os.path.join(e, RUN_FILE))), None)

    def let_go(self) -> None:
        self._let_go.set()

    def _is_alive(self) -> bool:
        try:
            return self._process.is_running() and self._process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False
        except (OSError, psutil.Error):  # it is there, and will not say more
            return True

    def wait(self, timeout_s: float) -> int | None:
        return 0 if self._let_go.wait(timeout_s) or not self._is_alive() else None

    def drain_stderr(self) -> None:
        """Does nothing, since its stderr never passes through us."""

    def record(self, writer: RunWriter) -> None:
        watch = Watch(writer, lambda recording: None, ShmMeter(self.pid, system.names_in_shm()))
        watch.follow(self, None)
        if not self._let_go.is_set():
            writer.add("vanished")
        watch.close()
