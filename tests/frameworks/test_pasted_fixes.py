"""The code of printed fixes runs on the TensorFlow that it was printed for."""

import pytest
from environments import tensorflow_version

from tensormedic.analysis import known_leaks
from tensormedic.analysis.fixes import call_cures
from tensormedic.analysis.oom.failure import Failure
from tensormedic.analysis.rules.leaks import model_accumulation
from tensormedic.analysis.rules.oom import xla_oom
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Place, ProbeData

TWO_HEADS = """
import numpy as np
from tensorflow.keras.layers import Dense, Input
from tensorflow.keras.models import Model
inputs, frame = Input((4,)), np.ones((2, 4), "float32")
model = Model(inputs, [Dense(1)(inputs), Dense(2)(inputs)])
first, second = model.predict(frame, verbose=0)
"""


def code_of(fix):
    return [line[4:] for line in fix.split("\n") if line.startswith("    ")]


@pytest.mark.matrix(since=(1, 15))
def test_they_run_in_a_file_that_binds_neither_tf_nor_keras(tool, python):
    version, sources = tensorflow_version(python), Sources({"train.py": TWO_HEADS})
    at = sources.location(Place("train.py", 7, "<module>"))
    seeded = call_cures.fix_for(known_leaks.table()["seeded_random"], version, sources, None)
    xla = xla_oom.check(Failure("", is_xla=True, version=version)).fix
    lines = [
        TWO_HEADS.replace(at.source, ""),
        *code_of(call_cures.fix_for(known_leaks.table()["predict"], version, sources, at)),
        "print(type(first).__name__, second.shape)",
        "import gc",
        *model_accumulation._release(sources, ProbeData(), "train.py"),
        "import tensorflow as tf",
        "shape = (2,)",
        *(code_of(seeded) if version >= (2, 0) else ()),
        *(line.replace("...", "'sgd', 'mse'") for line in code_of(xla)),
    ]
    outcome = tool.run_bare("\n".join(lines))
    assert (outcome.status, outcome.stdout) == (0, "ndarray (2, 2)\n"), outcome.stderr
