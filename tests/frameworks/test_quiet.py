"""`quiet` drops TensorFlow's start-up messages, and nothing else."""

import pytest

QUIET = "import tensormedic; assert tensormedic.setup(quiet=True).quiet\n"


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


def test_warnings_the_dump_and_the_traceback_still_show(tool):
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
