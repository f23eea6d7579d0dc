"""`with tensormedic.record()`, with no `run` around it."""

import json
import os
import sys
from pathlib import Path

import jsonschema
import pytest
from harness import SCHEMA, only_problem, wait_until

# An old interpreter finds the command beside it.
WITH_COMMAND = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
LEAK = """
import json, os, sys, time
import tensormedic

def train(seconds):
    kept, deadline = [], time.time() + seconds
    while time.time() < deadline:
        kept.append(b"x" * 300000)
        time.sleep(0.02)
    return kept
"""


@pytest.mark.matrix
def test_a_block_is_diagnosed_and_leaves_no_hook_behind(tool):
    body = """
import tensorflow as tf
before = dict(vars(tf.Graph)), list(sys.meta_path)
with tensormedic.record() as recording:
    kept = train(8)
assert (dict(vars(tf.Graph)), sys.meta_path, sys.gettrace()) == (*before, None)
print(json.dumps([recording.verdict, recording.folder, recording.report]))
"""
    outcome = tool.run_bare(LEAK + body, WITH_COMMAND)
    assert outcome.status == 0, outcome.stderr
    verdict, folder, report = json.loads(outcome.stdout)
    jsonschema.validate(report, SCHEMA)
    assert (verdict, only_problem(report)["location"]["line"]) == ("leak", 7)
    assert report["facts"]["seconds_left"]
    assert "train.py:7" in outcome.stderr
    assert Path(folder, "report.html").exists()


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
    outcome = tool.run_bare(LEAK + body)
    assert (outcome.stdout, outcome.stderr) == ("True None\nFalse out-of-memory\n", "")


def test_a_wrong_call_is_refused_before_the_block_runs(tool):
    body = """
with tensormedic.record("out", show=False):
    try:
        tensormedic.record().__enter__()
    except RuntimeError as error:
        print(error)
with tensormedic.record("out"):
    print("ran")
"""
    outcome = tool.run_bare(LEAK + body)
    assert outcome.stdout.startswith("this process is already being recorded")
    assert "ran" not in outcome.stdout.split()
    assert "ValueError: out already holds a recording" in outcome.stderr


def test_without_the_command_the_recording_is_made_and_can_be_read_later(tool):
    body = """
sys.modules["rich"] = None
with tensormedic.record("out") as recording:
    kept = train(8)
print(recording.verdict)
"""
    outcome = tool.run_bare(LEAK + body, {"PATH": ""})
    assert outcome.stdout == "None\n"
    assert "tensormedic report " in outcome.stderr
    tool.recording = tool.folder / "out"
    report = tool.report()
    assert only_problem(report)["location"]["line"] == 7
    assert any("the time left" in gap for gap in report["not_measured"])


def test_a_kill_for_memory_is_confirmed_after_the_process_has_gone(tool, cgroup):
    body = 'with tensormedic.record("out"):\n    train(170)\n'
    assert tool.run_bare(LEAK + body, prefix=cgroup).status == -9
    tool.recording = tool.folder / "out"
    wait_until((tool.recording / "report.html").exists)
    report = tool.report()
    assert only_problem(report)["location"]["line"] == 7
    assert report["facts"]["killed_for_memory"] is True


def test_the_helper_is_no_child_for_the_program_to_wait_on(tool):
    body = 'with tensormedic.record("out"):\n    os.waitpid(-1, os.WNOHANG)\n'
    assert "ChildProcessError" in tool.run_bare(LEAK + body).stderr.splitlines()[-1]
