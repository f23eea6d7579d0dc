"""`assert_no_leak` on a real training step."""

import pytest
from harness import PROGRAMS, WITH_COMMAND


@pytest.mark.matrix
def test_100_kib_a_step_fails_and_leaves_no_hook(tool):
    tool.copy("common.py")
    source = (PROGRAMS / "tested_steps.py").read_text()
    outcome = tool.run_bare(source, {**WITH_COMMAND, "TMPDIR": str(tool.folder)})
    assert outcome.stdout == "True function\n"
    assert "AssertionError: each step keeps 10" in outcome.stderr
    (recording,) = tool.folder.glob("tensormedic-test-*")
    assert f"recording: {recording}" in outcome.stderr
