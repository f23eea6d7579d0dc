"""`tensormedic.record`."""

import contextlib
import os
import traceback

from tensormedic._errors import UserError
from tensormedic.runtime.api.record import display
from tensormedic.runtime.api.record.helper import Helper
from tensormedic.runtime.probe import notebook, own_thread
from tensormedic.runtime.probe.probe import Probe
from tensormedic.runtime.shared import wire, worker
from tensormedic.runtime.store import STDERR_FILE, new_folder, redact, sources
from tensormedic.runtime.store.writer import DEFAULT_PARENT, RunWriter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

# The message of any other error may hold the user's data.
_MEMORY_ERRORS = ("MemoryError", "ResourceExhaustedError")
_active: "list[_Session]" = []


class Recording:
    """A recorded block. After it come `folder`, `verdict`, and `report` as `--json` gives it."""

    def __init__(
        self,
        output: "str | os.PathLike[str] | None",
        show: bool,
        parent: str = DEFAULT_PARENT,
        rebuilds: "Callable[[], list[dict[str, Any]]]" = list,
    ) -> None:
        self.folder: "str | None" = None
        self.report: "dict[str, Any] | None" = None
        self.verdict: "str | None" = None
        self._output = None if output is None else os.fspath(output)
        self._show = show
        self._answer: "dict[str, Any]" = {"text": "nothing has been recorded\n"}
        self._session: "_Session | None" = None
        self._parent, self._rebuilds = parent, rebuilds

    def __str__(self) -> str:
        return str(self._answer["text"])

    def _repr_html_(self) -> "str | None":
        return display.bundle(self._answer).get("text/html")

    def __enter__(self) -> "Recording":
        if _active:
            raise RuntimeError("this process is already being recorded in " + _active[0].folder)
        name = "notebook" if notebook.shell() else "block"
        try:
            part = worker.name(os.environ)
            folder = new_folder.claim(self._output, name, part, _say, self._parent)
        except UserError as error:
            raise ValueError(str(error)) from None
        if folder is not None:
            self.folder = os.path.abspath(folder)
            if self._show:  # now, since nothing can be printed once the process is killed
                _say("recording in " + folder)
            with _harmless():
                self._session = _Session(self.folder)
        return self

    def __exit__(self, kind: object, error: "BaseException | None", trace: object) -> None:
        session, self._session = self._session, None
        if session is None or session not in _active:  # a forked child leaves the block too
            return
        with _harmless():
            self._answer = session.end(error, self._rebuilds)
            self.report = self._answer.get("report")
            self.verdict = self.report["verdict"] if self.report else None
            if self._show:
                display.show(self._answer)


class _Session:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._writer = RunWriter(folder)
        self._writer.begin(command=["record"], worker=worker.name(os.environ))
        self._sources = sources.Copier(self._writer)
        for name, text in reversed(list(notebook.cells().items())):
            self._sources.add(name, text)
        self._helper = Helper(folder, os.getpid())
        self._probe = Probe(folder, None)
        self._sources.copy(self._probe.modules.current_files())
        self._probe.start()
        _active.append(self)

    def end(
        self, error: "BaseException | None", rebuilds: "Callable[[], list[dict[str, Any]]]"
    ) -> "dict[str, Any]":
        _active.remove(self)
        try:
            self._probe.stop()
            if notebook.shell():
                self._probe.note_notebook(rebuilds())
        finally:
            self._probe.withdraw()
        self._sources.copy(self._probe.modules.current_files())
        is_clean = error is None or (isinstance(error, SystemExit) and not error.code)
        raised = None if is_clean else type(error).__name__
        if error is not None and any(c.__name__ in _MEMORY_ERRORS for c in type(error).__mro__):
            told = redact.output("".join(traceback.format_exception_only(type(error), error)))
            stderr = wire.AppendOnlyFile(os.path.join(self.folder, STDERR_FILE))
            stderr.append(told.encode("utf-8", "replace"))
        self._writer.add("exit", status=int(not is_clean), signal=None, raised=raised)
        return self._helper.answer()

    def leave_to_parent(self) -> None:
        """Takes the probe out of a forked child, which has no thread to close a line sample."""
        self._probe.leave_behind()
        own_thread.forget_after_fork()
        self._probe.withdraw()


def _after_fork() -> None:
    while _active:
        with contextlib.suppress(Exception):
            _active.pop().leave_to_parent()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextlib.contextmanager
def _harmless() -> "Any":
    try:
        yield
    except Exception as error:
        _say("gave up after %s: %s; your code is unaffected" % (type(error).__name__, error))


def _say(message: str) -> None:
    display.write("tensormedic: %s\n" % message)
