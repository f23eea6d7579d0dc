"""`assert_no_leak` on real training steps."""

import os
import shutil
import sys

import pytest
from harness import PROGRAMS

import tensormedic

STEP = """
import sys, common, tensormedic
model, (x, y), kept = common.small_model(), common.batch(), []

def step():
    model.train_on_batch(x, y)
    {leak}

"""


@pytest.fixture(autouse=True)
def programs(tool):
    shutil.copy(PROGRAMS / "common.py", tool.folder)
    tool.env = {"TMPDIR": str(tool.folder)}


@pytest.mark.slow
def test_a_hundred_runs_on_a_healthy_step_all_pass(tool):
    source = STEP.format(leak="kept[:] = [b'x' * 500000]")
    outcome = tool.run_bare(source + "for _ in range(100): tensormedic.assert_no_leak(step)")
    assert outcome.status == 0, outcome.stderr


def test_a_step_whose_body_would_never_run_is_refused():
    with pytest.raises(TypeError, match="would not run its body"):
        tensormedic.assert_no_leak(lambda: (yield))


@pytest.mark.matrix
def test_100_kib_a_step_fails_with_the_diagnosis_and_leaves_no_hook(tool):
    source = STEP.format(leak="kept.append(b'x' * 102400 + bytes(len(kept) % 2 + 1))")
    source += """
finders = list(sys.meta_path)
try:
    tensormedic.assert_no_leak(step)
finally:
    import tensorflow as tf
    print(finders == sys.meta_path, type(vars(tf.Graph)["__init__"]).__name__)
"""
    outcome = tool.run_bare(source, {"PATH": f"{os.path.dirname(sys.executable)}:/usr/bin"})
    assert outcome.stdout == "True function\n"
    assert "AssertionError: each step keeps 10" in outcome.stderr
    assert "problem[retained-objects]: kept keeps" in outcome.stderr
    assert "train.py:6, in step" in outcome.stderr
