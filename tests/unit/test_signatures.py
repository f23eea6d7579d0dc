"""What changes between traces, and the signature that is offered for it."""

import pytest

from tensormedic.analysis.fixes import signatures
from tensormedic.recording.model import Trace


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
