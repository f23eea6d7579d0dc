"""`pad`, and the worked detector of the docs."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import PACKAGE, assert_healthy, require
from hypothesis import given
from hypothesis import strategies as st

from tensormedic import pad

ROOT = Path(__file__).parents[1]
DETECTOR = ROOT / "examples" / "detector.py"
INSTALLED = {"PYTHONPATH": str(PACKAGE.parent)}


@given(st.lists(st.integers(0, 9), min_size=1, max_size=5))
def test_the_mask_gives_back_exactly_what_went_in(counts):
    items = [np.arange(4 * count, dtype="float32").reshape(count, 4) + 1 for count in counts]
    padded, mask = pad(items, buckets=[9, 2, 5], value=-1)
    assert padded.shape == (len(items), min(n for n in (2, 5, 9) if n >= max(counts)), 4)
    assert padded.dtype == "float32"
    assert all(
        np.array_equal(row[real], item) for row, real, item in zip(padded, mask, items, strict=True)
    )
    assert (padded[~mask] == -1).all()


def test_an_image_with_no_boxes_may_be_an_empty_list():
    padded, mask = pad([[], np.ones((1, 4), "float32")], length=2)
    assert (padded.shape, padded.dtype, mask.sum()) == ((2, 2, 4), "float32", 1)


@pytest.mark.parametrize(
    ("items", "options", "words"),
    [
        ([[1], [1, 2, 3]], {"length": 2}, "item 1 has 3 rows, more than the 2"),
        ([[[1]], [[1, 2]]], {"length": 2}, "only the first dimension"),
        ([1], {"length": 2}, "scalar"),
        ([], {"length": 2}, "no items"),
        ([[1]], {}, "either length or buckets"),
        ([[1]], {"buckets": 8}, "a list of those"),
        ([np.ones(1, "uint8")], {"length": 2, "value": -1}, "does not fit"),
    ],
)
def test_nothing_is_cut_or_guessed(items, options, words):
    with pytest.raises(ValueError, match=words):
        pad(items, **options)


@pytest.mark.matrix
def test_tensors_are_padded_in_a_graph_and_keep_their_gradients(tool):
    outcome = tool.run_bare(
        """
        import numpy as np, tensorflow as tf, tensormedic
        v1 = tf.compat.v1 if hasattr(tf.compat, "v1") else tf
        with v1.Graph().as_default(), v1.Session() as session:
            fed = v1.placeholder(tf.float32, [None, 4])
            padded, mask = tensormedic.pad([fed, tf.ones((1, 4))], length=3)
            print(padded.shape.as_list(), session.run(mask, {fed: np.ones((2, 4))}).sum())
            try:
                session.run(padded, {fed: np.ones((4, 4))})
            except tf.errors.InvalidArgumentError as error:
                print("nothing is cut" in error.message)
        if not tf.__version__.startswith("1."):
            boxes = tf.ones((2, 4))
            assert tensormedic.pad([boxes], buckets=[1, 4])[0].numpy().shape == (1, 4, 4)
            with tf.GradientTape() as tape:
                tape.watch(boxes)
                total = tf.reduce_sum(tensormedic.pad([boxes], length=3)[0])
            assert tape.gradient(total, boxes).numpy().sum() == 8
        """
    )
    assert (outcome.status, outcome.stdout) == (0, "[2, 3, 4] 3\nTrue\n"), outcome.stderr


@pytest.mark.parametrize("way", ["signature", "padding", "dataset"])
@pytest.mark.slow
def test_each_way_traces_once_stays_flat_and_gives_the_original_losses(tool, python, way):
    require(python, (2, 0))
    *original, _, traces = tool.run(DETECTOR, "original", env=INSTALLED).stdout.split()
    assert int(traces) > 8
    *losses, _, traces = tool.run(DETECTOR, way, "8", env=INSTALLED).stdout.split()
    assert list(map(float, losses)) == pytest.approx(list(map(float, original)), rel=1e-5)
    assert (len(losses), traces) == (10, "1")
    assert_healthy(tool.report())


def test_the_docs_quote_the_detector_as_it_is():
    docs = (ROOT / "docs" / "cures.md").read_text(encoding="utf-8")
    section = docs.partition("## Variable-length")[2].partition("\n## ")[0]
    quoted = "".join(re.findall(r"(?s)```python\n(.*?)```", section)).splitlines()
    assert len(quoted) == 10
    assert set(quoted) <= {line.strip() for line in DETECTOR.read_text().splitlines()}
