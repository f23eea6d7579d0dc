"""The supervisor names a process's line from outside, on every Python."""

import pytest
from harness import wait_until

from tensormedic.supervisor.stack_reader import StackReader

# The gaps and the loop give the table of lines its long and its backward entries.
WAITS = """\
import os, sys
def wärte():
    for _ in range(2):
        [_ for _ in range(3)]{gap}
        print(os.getpid(), sys._getframe().f_lineno + 1, flush=True)
        os.read(0, 1)
if not os.fork():
    sorted([0], key=lambda _: wärte())
    os._exit(0)
os.wait()
"""


@pytest.mark.matrix
@pytest.mark.oldest
def test_it_reads_the_lines_of_a_forked_child(tool):
    script = tool.write(WAITS.format(gap="\n" * 300), "tränings/模型.py")
    job = tool.start(*tool.run_arguments(script), env={"LC_ALL": "C.UTF-8"})
    pid, line = map(int, job.stdout.readline().split())
    reader = StackReader(pid, str(tool.recording))
    expected = [(line, "wärte"), (line + 2, "<lambda>"), (line + 2, "<module>")]
    wait_until(lambda: (reader.spot() or {}).get("stack") == [(str(script), *e) for e in expected])
    job.communicate("xx")
    assert (job.returncode, reader.spot()) == (0, None)
