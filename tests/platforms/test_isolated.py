"""`isolated` gives a simulated card back."""

import pytest

PROGRAM = """
import os, tensormedic

def take(mib):
    import on_gpu
    on_gpu.tensor(mib)
    return os.getpid()

if __name__ == "__main__":
    print(*[tensormedic.isolated(take, 1000) for _ in "ab"])
"""


@pytest.mark.gpu
def test_the_card_comes_back_whole(tool, machine):
    outcome = tool.run_bare(PROGRAM)
    assert outcome.status == 0, outcome.stderr
    assert [machine.taken_by(pid)[0] > 14000 for pid in outcome.stdout.split()] == [True, True]
    assert machine.taken_by(outcome.pid) == {}
