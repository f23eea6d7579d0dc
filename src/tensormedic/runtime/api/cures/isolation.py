"""Runs a function in a fresh process, whose end gives all of its memory back.

The call and its outcome travel in files. A pipe could leave one side waiting for ever when the
other dies in mid-message while its own children keep the pipe open.
"""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
import time
import traceback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess
    from typing import Any, Callable

_POLL_S = 0.05
_EXIT_WAIT_S = 10.0
_IMPORTABLE = (
    "isolated needs a function defined at the top level of a module or script (not a lambda, a "
    "nested function or a notebook's cell), and arguments that pickle: %s"
)


class ChildTraceback(Exception):
    """The child's traceback, shown as the cause of the exception that it raised."""


def isolated(
    function: "Callable[..., Any]", args: "tuple[Any, ...]", kwargs: "dict[str, Any]"
) -> "Any":
    if not callable(function):
        given = type(function)
        raise TypeError("isolated takes the function and then its arguments, not %r" % given)
    with tempfile.TemporaryDirectory(prefix="tensormedic-") as folder:
        call, outcome = os.path.join(folder, "call"), os.path.join(folder, "outcome")
        try:
            _write(call, (function, args, kwargs))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise TypeError(_IMPORTABLE % error) from None
        child = multiprocessing.get_context("spawn").Process(target=_serve, args=(call, outcome))
        child.start()
        try:
            _wait(child, outcome)
        finally:
            _end(child)
        if not os.path.exists(outcome):
            raise ChildProcessError(_describe_death(child.exitcode or 0))
        with open(outcome, "rb") as file:
            value, told = pickle.load(file)
    if told is None:
        return value
    raise _rebuilt(value, told) from ChildTraceback("\n" + told.rstrip())


def _write(path: str, value: object) -> None:
    with open(path + ".part", "wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    os.replace(path + ".part", path)


def _wait(child: "BaseProcess", outcome: str) -> None:
    """Waits for the child. Once it has answered, a thread that it left gets only a while."""
    deadline = float("inf")
    while child.is_alive() and time.monotonic() < deadline:
        time.sleep(_POLL_S)
        if os.path.exists(outcome):
            deadline = min(deadline, time.monotonic() + _EXIT_WAIT_S)


def _end(child: "BaseProcess") -> None:
    """Kills the child, after a moment in which it can act on a Ctrl-C of its own."""
    deadline = time.monotonic() + _EXIT_WAIT_S / 5
    while child.is_alive():
        if time.monotonic() > deadline and child.pid is not None:
            os.kill(child.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        time.sleep(_POLL_S)


def _describe_death(code: int) -> str:
    if code >= 0:
        return (
            "the isolated process exited with status %d before it returned. If its error above is "
            'about bootstrapping, put the script\'s own work under `if __name__ == "__main__":`'
            % code
        )
    names = {each.value: each.name for each in signal.Signals}
    name = names.get(-code, "signal %d" % -code)
    hint = ", as the kernel does when RAM runs out" if name == "SIGKILL" else ""
    return "the isolated process was killed by %s%s" % (name, hint)


def _rebuilt(pickled: "bytes | None", told: str) -> BaseException:
    try:
        error = pickle.loads(pickled or b"")
    except Exception:  # its class takes other arguments than it stores
        error = None
    last_line = told.strip().splitlines()[-1]
    return error if isinstance(error, BaseException) else RuntimeError(last_line)


def _serve(call: str, outcome: str) -> None:
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    try:
        try:
            with open(call, "rb") as file:
                function, args, kwargs = pickle.load(file)
        except (AttributeError, ImportError) as error:
            raise TypeError(_IMPORTABLE % error) from None
        _write(outcome, (function(*args, **kwargs), None))
    except BaseException as error:
        told = traceback.format_exc()
        try:
            pickled = pickle.dumps(error)
        except Exception:
            pickled = None
        _write(outcome, (pickled, told))


def _leave_with_parent() -> None:
    """Ends this process when its parent has gone, since an orphan would keep the GPU."""
    parent = getattr(multiprocessing, "parent_process", lambda: None)()  # from Python 3.8
    first = os.getppid()
    while parent.is_alive() if parent is not None else os.getppid() == first:
        time.sleep(1)
    os._exit(1)
