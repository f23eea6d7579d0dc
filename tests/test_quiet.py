"""`quiet` drops TensorFlow's start-up messages, and nothing else."""

import pytest
from harness import require
from hypothesis import given
from hypothesis import strategies as st

from tensormedic.inside.noise import Filter

QUIET = "import tensormedic; assert tensormedic.setup(quiet=True).quiet\n"
MISSING_CUDNN = (
    b"2021-03-01 10:00:00.000001: W tensorflow/stream_executor/platform/default/dso_loader.cc:60] "
    b"Could not load dynamic library 'libcudnn.so.8'\n"
)


@pytest.mark.matrix
def test_import_and_first_step_print_nothing_on_the_cpu(tool):
    outcome = tool.run_bare(
        QUIET
        + """
import numpy as np
try:
    import keras
except ImportError:
    from tensorflow import keras
inputs = keras.layers.Input((4,))
model = keras.models.Model(inputs, keras.layers.Dense(1)(inputs))
model.compile("sgd", "mse")
model.train_on_batch(np.zeros((2, 4)), np.zeros((2, 1)))
""",
        {"TF_ENABLE_ONEDNN_OPTS": "1"},
    )
    assert (outcome.status, outcome.stderr) == (0, "")


def test_warnings_the_dump_and_the_traceback_still_show(tool, python):
    require(python, (2, 3))
    outcome = tool.run_bare(
        QUIET
        + """
import warnings, tensorflow as tf
warnings.warn("my own warning")
step = tf.function(lambda x: x + 1)
for n in range(6):
    step(n)
tf.fill([300, 1024, 256], 1.0)
""",
        {"TF_CPU_ALLOCATOR_USE_BFC": "true", "TF_CPU_BFC_MEM_LIMIT_IN_MB": "128"},
    )
    shown = ["my own warning", "retracing", "Bin (256)", "MaxInUse", "ResourceExhaustedError"]
    assert all(each in outcome.stderr for each in shown), outcome.stderr
    assert "cpu_feature_guard" not in outcome.stderr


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


def test_a_missing_library_is_noise_only_where_there_is_no_gpu():
    assert Filter(expects_gpu=True).keep(MISSING_CUDNN) == MISSING_CUDNN
    assert Filter(expects_gpu=False).keep(MISSING_CUDNN) == b""


def test_a_line_that_comes_in_pieces_is_judged_whole_and_never_lost():
    keep = Filter(expects_gpu=False).keep
    pieces = [b"2021-03-01 10:00:00", b".000001", b": ", b"I ", b"a/port.cc:1] ", b"on", b"\n"]
    assert b"".join(map(keep, pieces)) == b""
    assert b"".join(map(keep, [*pieces[:3], b"W ", b""])) == b"2021-03-01 10:00:00.000001: W "


@given(st.lists(st.binary()))
def test_what_is_not_known_passes_at_once_and_unchanged(chunks):
    keep = Filter(expects_gpu=False).keep
    assert [keep(chunk) for chunk in chunks] == chunks


def test_noise_that_comes_a_byte_at_a_time_is_dropped():
    noise = (
        b"2026-01-05 12:35:31.892922: I tensorflow/core/platform/cpu_feature_guard.cc:193] This"
        b"\r\nTo enable them in other operations, rebuild TensorFlow.\r\n"
    )
    keep = Filter(expects_gpu=False).keep
    assert b"".join(keep(bytes([each])) for each in noise + b"20 epochs\n") == b"20 epochs\n"
