"""What changes between the traces of real TensorFlow."""

RETRACERS = """
import time
import tensorflow as tf

class Config:
    pass

@tf.function
def by_value(x, rate):
    return tf.add_n([x * rate for _ in range(60)])

@tf.function
def by_length(parts):
    return tf.add_n([part * 2 for part in parts for _ in range(3)])

configs = []

@tf.function
def by_object(x, config):
    return tf.add_n([x * 2 for _ in range(60)])

def rebuilt(x):
    return tf.add_n([x * 2 for _ in range(60)])

x, step, deadline = tf.ones(3), 0, time.time() + 10
while time.time() < deadline:
    step += 1
    by_value(x, step / 10)
    by_length([x] * (10 + step))
    configs.append(Config())
    by_object(x, configs[-1])
    tf.function(rebuilt)(x)
"""


def test_each_kind_of_change_is_named_on_real_tensorflow(tool):
    findings = [each for each in tool.diagnose(RETRACERS)["findings"] if each["id"] == "retracing"]
    found = {
        each["holder"]: (each["facts"].get("argument"), each["facts"]["change"])
        for each in findings
    }
    assert found == {
        "by_value": ("rate", "python-value"),
        "by_length": ("parts", "list-length"),
        "by_object": ("config", "object"),
        "rebuilt": (None, "new-function"),
    }
    offered = {each["holder"]: each["facts"].get("input_signature") for each in findings}
    assert (
        offered.pop("by_value") == "[tf.TensorSpec([3], tf.float32), tf.TensorSpec([], tf.float32)]"
    )
    assert set(offered.values()) == {None}
