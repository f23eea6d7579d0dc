"""The filter of `quiet` loses nothing, and is no child of the program."""

QUIET = "import tensormedic; assert tensormedic.setup(quiet=True).quiet\n"


def test_a_flood_written_with_the_gil_held_and_an_abort_lose_nothing(tool):
    outcome = tool.run_bare(
        QUIET
        + """
import ctypes, os
text = b"x" * 999 + b"\\n"
for _ in range(2000):
    ctypes.PyDLL(None).write(2, text, len(text))
os.abort()
"""
    )
    assert outcome.stderr == ("x" * 999 + "\n") * 2000


def test_the_filter_is_no_child_of_the_program_and_outlasts_its_signals(tool):
    outcome = tool.run_bare(
        QUIET * 2
        + """
import os, signal, sys
signal.signal(signal.SIGTERM, lambda *_: None)
os.killpg(0, signal.SIGTERM)
try:
    os.wait()
except ChildProcessError:
    print("no children", file=sys.stderr)
"""
    )
    assert outcome.stderr == "no children\n"
