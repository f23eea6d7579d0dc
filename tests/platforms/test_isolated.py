"""`isolated` gives a simulated card back."""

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

def take(mib):
    import on_gpu
    on_gpu.tensor(mib)
    return os.getpid()

if __name__ == "__main__":
    os.environ["PARENT"] = str(os.getpid())
    atexit.register(open, "parent-ended", "w")
    print({call})
"""


@pytest.mark.gpu
def test_the_card_comes_back_whole(tool, machine):
    outcome = tool.run_bare(
        PROGRAM.format(call="*[tensormedic.isolated(take, 1000) for _ in 'ab']")
    )
    assert outcome.status == 0, outcome.stderr
    assert [machine.taken_by(pid)[0] > 14000 for pid in outcome.stdout.split()] == [True, True]
    assert machine.taken_by(outcome.pid) == {}
