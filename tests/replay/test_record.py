"""The diagnosis of `record` and of `assert_no_leak`, with no `run` around them."""

import json

import pytest
from harness import PROGRAMS, WITH_COMMAND, only_problem, wait_until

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
def test_a_block_is_diagnosed(tool):
    def run_the_block(live):
        outcome = live.run_bare(source, WITH_COMMAND)
        assert outcome.status == 0, outcome.stderr
        assert "train.py:7" in outcome.stderr
        live.recording = live.folder / "out"
        return json.loads(outcome.stdout)

    source = f"""{LEAK}
import tensorflow
with tensormedic.record("out") as recording:
    kept = train(8)
print(json.dumps([recording.verdict, recording.report]))
"""
    verdict, returned = tool.replay(run_the_block, source)
    for report in (returned, tool.report()):
        assert (verdict, only_problem(report)["location"]["line"]) == ("leak", 7)
        assert report["facts"]["seconds_left"]


def test_a_recording_made_without_the_command_can_be_read_later(tool):
    def run_the_block(live):
        assert live.run_bare(source, {"PATH": ""}).status == 0
        live.recording = live.folder / "out"

    source = f"""{LEAK}
sys.modules["rich"] = None
with tensormedic.record("out"):
    kept = train(8)
"""
    tool.replay(run_the_block, source)
    report = tool.report()
    assert only_problem(report)["location"]["line"] == 7
    assert any("the time left" in gap for gap in report["not_measured"])


def test_a_kill_for_memory_is_confirmed_after_the_process_has_gone(tool, cgroup):
    def leak_to_death(live):
        assert live.run_bare(source, prefix=cgroup).status == -9
        live.recording = live.folder / "out"
        wait_until((live.recording / "report.html").exists)

    source = LEAK + 'with tensormedic.record("out"):\n    train(170)\n'
    tool.replay(leak_to_death, source)
    report = tool.report()
    assert only_problem(report)["location"]["line"] == 7
    assert report["facts"]["killed_for_memory"] is True


@pytest.mark.matrix
def test_a_step_that_fails_assert_no_leak_is_diagnosed(tool):
    def test_the_step(live):
        outcome = live.run_bare(source, {**WITH_COMMAND, "TMPDIR": str(live.folder)})
        (live.recording,) = live.folder.glob("tensormedic-test-*")
        return outcome.stderr

    tool.copy("common.py")
    source = (PROGRAMS / "tested_steps.py").read_text()
    raised = tool.replay(test_the_step, source)
    for told in (raised, tool.call("report", tool.recording).stdout):
        assert "problem[retained-objects]: kept keeps" in told
        assert "train.py:20, in leaking" in told
