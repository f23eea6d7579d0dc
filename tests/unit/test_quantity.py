"""Sizes as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensormedic.runtime.shared.quantity import Quantity

GIB = 2**30


@pytest.mark.parametrize(
    ("typed", "gib"),
    [
        *((text, 4) for text in ["4GiB", "4 GB", "4g", " 4Gi ", "4096M", "4 gigs", "4\u00a0Gb"]),
        *((text, 1.5) for text in ["1.5G", "1,5 GB", "1536 megabytes", "1_536MiB"]),
        *((text, 8) for text in ["50%", "50 %", "50,0%", "8589934592", "8589934592B"]),
        (".5g", 0.5),
        (4 * GIB, 4),
        (4.0 * GIB, 4),
    ],
)
def test_sizes(typed, gib):
    assert Quantity(typed).bytes_of(16 * GIB) == gib * GIB


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (4096, '"4096MiB"'),
        ("4", '"4GiB"'),
        (0.5, '"50%"'),
        ("1,024MB", "1024MB or 1.024MB"),
        ("150%", "at most 100%"),
        ("0G", "above 0"),
        (float("nan"), "not a size"),
        *((each, "not a size") for each in ["", "-1G", "lots", "4GBs!", "4 s", True, [4]]),
    ],
)
def test_an_unclear_size_is_refused(typed, words):
    with pytest.raises(ValueError, match=words):
        Quantity(typed)


@given(st.text("0123456789.,_e% gGiBm-"))
def test_any_text_gives_a_positive_size_or_a_value_error(text):
    try:
        size = Quantity(text).bytes_of(2**60)
    except ValueError as error:
        assert repr(text) in str(error)
    else:
        assert size > 0
