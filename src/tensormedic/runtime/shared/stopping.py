"""How the watchdog of `--max-ram` and the program talk: through files in the recording's folder.

Files work on Windows too, and from any Python of the job.
"""

import _thread
import os
import sys

from .meters import ctypes

FOLDER_VARIABLE = "TENSORMEDIC_WATCHDOG"
# From the watchdog: stop where convenient; stop now; and the pids to interrupt.
NEAR, STOP, INTERRUPT = "stop-soon", "stop-now", "stop-interrupt"
# From the program: it stops by itself when asked; and it has, with what it saved.
GUARDED, STOPPED = "stop-guarded", "stop-done"
FOR_PEER = "stop-peer"  # it was another worker of the job that ran short
FILES = (NEAR, STOP, INTERRUPT, GUARDED, STOPPED, FOR_PEER)


class Mailbox:
    """Passes messages as files in a folder. With no folder, it is always empty."""

    def __init__(self, folder: "str | None") -> None:
        self.folder = folder

    def post(self, name: str, text: str = "") -> bool:
        if not self.folder:
            return False
        path = os.path.join(self.folder, name)
        try:
            with open("%s.%d" % (path, os.getpid()), "wb") as file:
                file.write(text.encode("utf-8", "replace"))
            os.replace(file.name, path)
        except OSError:
            return False
        return True

    def read(self, name: str) -> "str | None":
        if not self.folder:
            return None
        try:
            with open(os.path.join(self.folder, name), "rb") as file:
                return file.read().decode("utf-8", "replace")
        except OSError:
            return None

    def withdraw(self, *names: str) -> None:
        for name in names if self.folder else ():
            try:
                os.remove(os.path.join(self.folder or "", name))
            except OSError:
                continue


def own_mailbox() -> Mailbox:
    return Mailbox(os.environ.get(FOLDER_VARIABLE))


def interrupt(main_thread: int) -> None:
    """Interrupts the program: through its own SIGTERM handler, or else as Ctrl-C does."""
    signals = sys.modules["_signal"]
    handled = [e for e in (signals.SIGTERM, signals.SIGINT) if callable(signals.getsignal(e))]
    if handled and hasattr(signals, "pthread_kill"):
        signals.pthread_kill(main_thread, handled[0])  # this also ends a wait
    elif handled and sys.version_info >= (3, 10):
        _thread.interrupt_main(handled[0])
    elif signals.SIGINT in handled:
        _thread.interrupt_main()
    elif ctypes is not None:  # started in the background, where Ctrl-C is ignored
        raise_in = ctypes.pythonapi["PyThreadState_SetAsyncExc"]
        raise_in(ctypes.c_ulong(main_thread), ctypes.py_object(KeyboardInterrupt))
