"""`with tensormedic.record()` beside real TensorFlow."""

import json
from pathlib import Path

import jsonschema
import pytest
from harness import SCHEMA, WITH_COMMAND, assert_line_recorded


@pytest.mark.matrix
def test_a_block_is_recorded_and_reported_and_leaves_no_hook_behind(tool):
    source = """
        import json, sys, tensormedic, until
        import tensorflow as tf
        before, kept = (dict(vars(tf.Graph)), list(sys.meta_path)), []
        with tensormedic.record() as recording:
            for _ in until.line_seen("kept", folder=recording.folder):
                kept.append(b"x" * 300000)
        assert (dict(vars(tf.Graph)), sys.meta_path, sys.gettrace()) == (*before, None)
        print(json.dumps([recording.verdict, recording.folder, recording.report]))
    """
    tool.copy("until.py")
    outcome = tool.run_bare(source, WITH_COMMAND)
    assert outcome.status == 0, outcome.stderr
    verdict, folder, report = json.loads(outcome.stdout)
    jsonschema.validate(report, SCHEMA)
    tool.recording = Path(folder)
    assert_line_recorded(tool, "kept", 6)
    assert verdict == report["verdict"] == tool.report()["verdict"]
    assert f"{verdict}: " in outcome.stderr
    assert Path(folder, "report.html").exists()
