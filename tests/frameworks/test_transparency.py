"""TensorFlow behaves as it does without us."""

import subprocess

import pytest
from harness import (
    PROGRAMS,
)


@pytest.mark.matrix
def test_a_traceback_through_a_hooked_call_is_unchanged(tool, python):
    script = tool.write(
        """
        import traceback
        import tensorflow as tf
        try:
            if tf.__version__.startswith("1."):
                tf.Session().run("no such op")
            tf.function(lambda x: x + "text", autograph=False)(1.0)
        except Exception:
            print(traceback.format_exc())
        """
    )
    bare = subprocess.run([python, script], capture_output=True, text=True, check=True).stdout
    assert "tensorflow" in bare or "TypeError" in bare
    assert tool.run(script).stdout == bare


@pytest.mark.matrix
def test_a_seeded_run_gives_the_same_losses_bit_for_bit(tool):
    tool.copy("common.py", "until.py")
    source, tool.env = (PROGRAMS / "seeded_training.py").read_text(), {"PYTHONHASHSEED": "0"}
    watched = tool.run(tool.write(source))
    bare = tool.run_bare(source, {"STEPS": str(len(watched.stdout.split()))})
    assert len(set(bare.stdout.split())) > 100
    assert watched.stdout == bare.stdout
    assert tool.records("census")
    assert tool.records("window")
