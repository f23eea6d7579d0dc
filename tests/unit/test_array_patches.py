"""A safe patch for a large array gives the same numbers."""

import numpy as np
import pytest
from patching import Script

from tensormedic.analysis.patches import arrays, chunks, dtypes, releases

DATA = """
import numpy as np
raw = np.random.default_rng(0).integers(0, 256, (200, 6), dtype="uint8")
pieces, SCALE = list(raw), 255.0
{}  # here
print(x.dtype, x.shape, x.tobytes())
"""


def offered(script, fits=False):
    array = arrays.Array(script.here, "", fits, is_of_arrays=True)
    return [each for each in arrays.for_line(script.program, array, (2, 15)) if each and each.safe]


@pytest.mark.parametrize("fits", [True, False])
@pytest.mark.parametrize(
    "line",
    [
        "x = raw / SCALE",
        "x = (raw.astype('float32') - raw.mean(axis=0)) / raw.std()",
        "x = np.log1p(raw * 1.0).astype(np.float32)",
        "x = raw / raw.sum(axis=1, keepdims=True)",
        "x = ((raw[:, None, :] * 1.0 - raw[None, :, :]) ** 2).sum(-1)",
        "x = np.stack(pieces)",
        "x = np.array(pieces)",
        "x = np.concatenate(pieces)",
        "x = np.zeros((3, 4), dtype='int16')",
    ],
)
def test_the_result_is_the_same(line, fits):
    script = Script(DATA.format(line))
    assert offered(script, fits)
    for patch in offered(script, fits):
        script.assert_same_output(patch)


@pytest.mark.parametrize(("fits", "is_mapped"), [(True, False), (False, True)])
def test_only_a_result_that_does_not_fit_goes_to_disk(fits, is_mapped):
    script = Script(DATA.format("x = raw / SCALE"))
    x = script.assert_same_output(offered(script, fits)[0])["x"]
    assert isinstance(x.base, np.memmap) == is_mapped


@pytest.mark.parametrize(
    "line",
    ["x = raw @ raw.T", "x = raw - raw[::-1]", "x = np.cumsum(raw, 0) / 2", "x = raw * raw[0]"],
)
def test_a_line_that_mixes_rows_is_not_cut_up(line):
    assert offered(Script(DATA.format(line))) == []


def test_a_reduction_on_a_later_line_is_taken_in():
    line = "wide = raw[:, None, :] * raw[None, :, :]  # here\nx = wide.max(axis=2)"
    script = Script(DATA.format(line))
    patch = chunks.reduced_early(script.program, script.here)
    assert script.assert_same_output(patch)["wide"].ndim == 2


ONE_HOT = """
import keras
y = keras.utils.to_categorical(y, 9)  # here
model.compile("adam", "categorical_crossentropy")
model.fit(x, y)
"""


def test_labels_stay_whole_only_if_nothing_but_keras_reads_them():
    script = Script(ONE_HOT)
    patch = dtypes.whole_labels(script.program, script.here)
    assert script.added(patch) == ['model.compile("adam", "sparse_categorical_crossentropy")']
    for other in ("print(y.argmax(1))", "model.fit(y, x)"):
        script = Script(ONE_HOT + other)
        assert dtypes.whole_labels(script.program, script.here) is None


@pytest.mark.parametrize(("target", "has_patch"), [("labels", True), ("x", False)])
def test_the_model_does_not_take_over_the_scaling_of_its_targets(target, has_patch):
    script = Script(f"""
        import keras
        labels = draw(len(x))
        x = x / 255  # here
        model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(3)])
        model.fit(x, {target})
    """)
    assert bool(dtypes.scaled_by_the_model(script.program, script.here, (2, 15))) == has_patch


@pytest.mark.parametrize(("use", "has_patch"), [("ctypes.string_at(p, 1)", True), ("p", False)])
def test_a_block_is_freed_only_if_its_address_goes_nowhere(use, has_patch):
    script = Script(f"import ctypes\ndef f():\n    p = libc.malloc(9)  # here\n    return {use}\n")
    assert bool(releases.free(script.program, script.statement)) == has_patch


def test_a_call_of_a_calls_result_is_not_taken_for_the_model():
    script = Script("model = make()\nscores = Softmax()(model(images))  # here\n")

    patch = chunks.called_on_batches(script.program, script.here)

    assert "model(images[start:start + 32])" in script.added(patch)
