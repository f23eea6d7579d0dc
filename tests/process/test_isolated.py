"""`isolated`, with real child processes."""

import pytest

PROGRAM = """
import atexit, os, signal, threading, time, tensormedic

class Picky(Exception):
    def __init__(self, first, second):
        super().__init__(first + second)

def add(first, function):
    return first + function, os.getpid() != int(os.environ["PARENT"])

def fail(picky):
    raise Picky("no", "pe") if picky else KeyError("fold")

def die():
    if not os.fork():  # a worker that keeps the child's pipes open
        while not os.path.exists("parent-ended"):
            time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGKILL)

if __name__ == "__main__":
    os.environ["PARENT"] = str(os.getpid())
    atexit.register(open, "parent-ended", "w")
    print({call})
"""


@pytest.mark.oldest
@pytest.mark.matrix
def test_it_returns_the_result_from_another_process(tool):
    outcome = tool.run_bare(PROGRAM.format(call="tensormedic.isolated(add, 1, function=2)"))
    assert (outcome.stdout, outcome.stderr) == ("(3, True)\n", "")


@pytest.mark.parametrize(
    ("arguments", "last_line", "earlier"),
    [
        ("fail, False", "KeyError: 'fold'", "in fail"),
        ("fail, True", "Picky: nope", "in fail"),
        ("die", "ChildProcessError: the isolated process was killed by SIGKILL", ""),
        ("os._exit, 3", "exited with status 3", ""),
        ("lambda: 1", "TypeError: isolated needs a function defined at the top level", ""),
        ("threading.Lock", "cannot pickle", ""),
    ],
)
def test_a_failure_is_raised_in_the_parent(tool, arguments, last_line, earlier):
    stderr = tool.run_bare(PROGRAM.format(call=f"tensormedic.isolated({arguments})")).stderr
    assert last_line in stderr.splitlines()[-1]
    assert earlier in stderr
