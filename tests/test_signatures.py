"""What changes between traces, and the signature that is offered for it."""

import pytest

from tensormedic.analysis import signatures
from tensormedic.recording.model import Trace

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


def tensor(*shape, dtype="float32"):
    return {"is": "tensor", "shape": list(shape), "dtype": dtype}


def value(number):
    return {"is": "value", "type": type(number).__name__, "value": number}


def nest(kind, *items):
    return {"is": kind, "length": len(items), "items": list(items)}


@pytest.mark.parametrize(
    ("arguments", "signature"),
    [
        (lambda n: [tensor(8, n, dtype="int64")], "[tf.TensorSpec([8, None], tf.int64)]"),
        (lambda n: [tensor(*[2] * n)], "[tf.TensorSpec(None, tf.float32)]"),
        (lambda n: [nest("tuple", tensor(n))], "[(tf.TensorSpec([None], tf.float32),)]"),
        (
            lambda n: [nest("dict", {**tensor(n), "name": "ids"})],
            "[{'ids': tf.TensorSpec([None], tf.float32)}]",
        ),
        (lambda n: [value(n)], "[tf.TensorSpec([], tf.int32)]"),
        (lambda n: [tensor(n), value(True)], None),  # it would turn the flag into a tensor
        (lambda n: [tensor(3, dtype=f"int{8 << n}")], None),
    ],
)
def test_the_signature_fits_every_trace_or_is_withheld(arguments, signature):
    traces = [
        Trace(
            0,
            "0",
            "f",
            "f",
            None,
            "@0",
            [{**a, "name": f"a{i}"} for i, a in enumerate(arguments(n))],
        )
        for n in (1, 2, 3)
    ]
    assert signatures.input_signature(traces) == signature
