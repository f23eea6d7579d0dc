"""`pad` on arrays, and the docs that quote the worked detector."""

import re

import numpy as np
import pytest
from harness import ROOT
from hypothesis import given
from hypothesis import strategies as st

from tensormedic import pad

DETECTOR = ROOT / "examples" / "detector.py"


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


def test_the_docs_quote_the_detector_as_it_is():
    docs = (ROOT / "docs" / "cures.md").read_text(encoding="utf-8")
    section = docs.partition("## Variable-length")[2].partition("\n## ")[0]
    quoted = "".join(re.findall(r"(?s)```python\n(.*?)```", section)).splitlines()
    assert len(quoted) == 10
    assert set(quoted) <= {line.strip() for line in DETECTOR.read_text().splitlines()}
