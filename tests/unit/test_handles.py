"""The probe's way to the user's objects holds none of them, and lets their exceptions through."""

import ast
import gc
import signal
import sys
import weakref

import pytest
from harness import PACKAGE

from tensormedic.runtime.probe import faults, frames
from tensormedic.runtime.probe.handles import calling, holding, recipe, together

# No signal handler runs on the probe's thread.
ON_OUR_THREAD = {"probe.py", "investigation.py", "lifecycle.py"}


class Box:
    pass


def test_a_handle_follows_its_way_anew_and_holds_nothing():
    names = {"kept": [Box()]}
    first, references = weakref.ref(names["kept"][0]), sys.getrefcount(names["kept"])
    length = holding(names).then(dict.get, "kept").then(list.__len__)
    assert (length.read(), sys.getrefcount(names["kept"])) == (1, references)
    names["kept"] = [1, 2]
    assert (length.read(), first()) == (2, None)
    names["kept"] = "no list"
    assert length.get() is None


@pytest.mark.parametrize("was_on", [True, False])
def test_a_step_that_fails_lets_go_of_its_object_and_restores_the_collector(was_on):
    names = {"kept": Box()}
    box = weakref.ref(names["kept"])
    failing = recipe(lambda it: together(it.then(id), it.then(list.__len__)))
    (gc.enable if was_on else gc.disable)()
    try:
        assert calling(gc.isenabled).read() is False
        assert failing(holding(names).item("kept")).get() is None
        assert gc.isenabled() == was_on
    finally:
        gc.enable()
    names.clear()
    assert box() is None


def test_variables_are_read_without_a_snapshot():
    def function(argument, enclosed):
        snapshot = locals()
        later = [enclosed for _ in range(1)], lambda: enclosed
        found = frames.own_variables(sys._getframe())
        return sorted(snapshot), found["argument"], found["enclosed"], found["later"] is later

    assert function(1, 2) == (["argument", "enclosed"], 1, 2, True)


def test_a_handlers_exception_is_told_from_a_fault_of_ours():
    def handler(number, frame):
        raise KeyError

    previous = signal.signal(signal.SIGUSR1, handler)
    try:
        with pytest.raises(KeyError):
            calling(signal.raise_signal, signal.SIGUSR1).get()
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert holding({}).item("absent").get() is None


def test_an_exception_that_another_thread_sends_is_no_fault_of_ours():
    class DeadlineError(Exception):
        pass

    for error in (DeadlineError(), TimeoutError()):
        with pytest.raises(type(error)):
            faults.raise_if_foreign(error)


def test_every_except_on_the_users_threads_lets_their_exceptions_through():
    files = [
        e for e in (PACKAGE / "runtime" / "probe").rglob("*.py") if e.name not in ON_OUR_THREAD
    ]
    handlers = [
        (file.name, node.lineno, ast.unparse(node.body[0]))
        for file in files
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ExceptHandler)
    ]
    assert handlers
    others = [(e[0], e[2]) for e in handlers if e[2] != "faults.raise_if_foreign(error)"]
    # `is_deep` catches an error whenever the stack is shallow, so it makes its own, quicker check.
    check = "if error.__traceback__ is not None and error.__traceback__.tb_next is not None:"
    assert others == [("frames.py", check + "\n    raise")]
