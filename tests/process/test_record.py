"""`with tensormedic.record()`, with no `run` around it."""

from harness import assert_line_recorded, wait_until

IMPORTS = "import os, sys, tensormedic\n"


def test_an_error_passes_through_and_a_fork_records_nothing(tool):
    body = """
try:
    with tensormedic.record("out", show=False) as recording:
        is_child = not os.fork()
        is_child or os.wait()
        bytearray(2 ** 60)
except MemoryError:
    print(is_child, recording.verdict, flush=True)
"""
    outcome = tool.run_bare(IMPORTS + body)
    assert (outcome.stdout, outcome.stderr) == ("True None\nFalse out-of-memory\n", "")


def test_a_wrong_call_is_refused_before_the_block_runs(tool):
    body = """
with tensormedic.record("out", show=False):
    try:
        tensormedic.record().__enter__()
    except RuntimeError as error:
        print(error)
with tensormedic.record("train.py"):
    print("ran")
"""
    outcome = tool.run_bare(IMPORTS + body)
    assert outcome.stdout.startswith("this process is already being recorded")
    assert "ran" not in outcome.stdout.split()
    assert "ValueError: train.py is a file" in outcome.stderr


def test_the_helper_is_no_child_for_the_program_to_wait_on(tool):
    body = 'with tensormedic.record("out"):\n    os.waitpid(-1, os.WNOHANG)\n'
    assert "ChildProcessError" in tool.run_bare(IMPORTS + body).stderr.splitlines()[-1]


def test_without_the_command_the_recording_is_still_made(tool):
    body = """
import until
sys.modules["rich"] = None
kept = []
with tensormedic.record("out") as recording:
    for _ in until.line_seen("kept", folder="out"):
        kept.append(b"x" * 300000)
print(recording.verdict)
"""
    tool.copy("until.py")
    outcome = tool.run_bare(IMPORTS + body, {"PATH": ""})
    assert outcome.stdout == "None\n"
    assert "tensormedic report " in outcome.stderr
    tool.recording = tool.folder / "out"
    assert_line_recorded(tool, "kept", 8)


def test_the_helper_outlives_a_kill_for_memory_and_records_it(tool, cgroup):
    body = """
import until
with tensormedic.record("out"):
    until.recorded("memory", folder="out", files="run")
    data = b"x" * 2 ** 30
"""
    tool.copy("until.py")
    assert tool.run_bare(IMPORTS + body, prefix=cgroup).status == -9
    tool.recording = tool.folder / "out"
    wait_until((tool.recording / "report.html").exists)
    first, *_, last = tool.records("oom-kills")
    assert last["count"] > first["count"]
    assert tool.records("vanished")
