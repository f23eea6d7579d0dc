"""Each program of benchmarks/corpus gets every mark of its model-labelled key."""

import json
import shutil

import pytest
from accuracy import CORPUS, mark
from environments import python_of

CASES = json.loads((CORPUS / "cases.json").read_text())


@pytest.mark.parametrize(
    ("case", "python"),
    [pytest.param(each, python_of(each["env"]), id=each["file"][:-3]) for each in CASES],
)
def test_program(tool, case):
    script = CORPUS / case["file"]
    if script.parent != CORPUS:
        shutil.copytree(script.parent, tool.folder / script.parent.name)
    else:
        tool.copy(script)
    outcome = tool.run(tool.folder / case["file"], env={"SECONDS_TO_TRAIN": "15"})
    assert outcome.status == 0, outcome.stderr
    report = tool.report()
    assert not [name for name, is_right in mark(case, report) if not is_right], report
    if case["verdict"] == "healthy":
        outcome = tool.call("fix", tool.recording, "--unsafe", "--apply")
        assert (outcome.status, outcome.stdout) == (0, "")
        assert "nothing to fix" in outcome.stderr
