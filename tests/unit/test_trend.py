"""The trend, on generated timelines of any length."""

import math
import random

import pytest
from harness import MIB
from hypothesis import given
from hypothesis import strategies as st

from tensormedic.analysis.trend import find_growth

spans = st.sampled_from([15, 600, 86400])
seeds = st.integers(0, 1000)


def timeline(shape, span, seed, noise_mib=1.5):
    """`shape` gives MiB for the part of the run that has passed, from 0 to 1."""
    chance = random.Random(seed)
    parts = [index / 300 for index in range(301)]
    return [
        (part * span, (300 + shape(part) + chance.uniform(0, noise_mib)) * MIB) for part in parts
    ]


@given(spans, seeds, st.floats(20, 5000))
def test_steady_growth_is_measured_and_the_range_holds_it(span, seed, total):
    growth = find_growth(timeline(lambda part: total * part, span, seed))
    assert growth.rate == pytest.approx(total * MIB / span, rel=0.15)
    assert growth.slowest <= total * MIB / span <= growth.fastest


@given(spans, seeds, st.floats(0.1, 0.75))
def test_growth_that_starts_late_is_found(span, seed, start):
    growth = find_growth(timeline(lambda part: 200 * max(0, part - start), span, seed))
    assert growth.rate == pytest.approx(200 * MIB / span, rel=0.3)


@given(spans, seeds, st.integers(6, 60))
def test_a_staircase_is_growth(span, seed, stairs):
    assert find_growth(timeline(lambda part: 20 * int(part * stairs + 0.5), span, seed))


@given(spans, seeds, st.floats(8, 40))
def test_growth_under_a_tall_sawtooth_is_found(span, seed, teeth):
    growth = find_growth(timeline(lambda part: 300 * part + 100 * (part * teeth % 1), span, seed))
    assert growth.rate == pytest.approx(300 * MIB / span, rel=0.35)


@given(spans, seeds, st.floats(0.01, 0.85), st.floats(10, 5000))
def test_a_buffer_that_fills_and_stops_is_not(span, seed, full_at, size):
    assert not find_growth(timeline(lambda part: size * min(1, part / full_at), span, seed))


@given(spans, seeds, st.floats(2.1, 40), st.floats(10, 2000))
def test_a_sawtooth_is_not(span, seed, teeth, height):
    # Only teeth that are sampled often enough to show their troughs.
    period = round(300 / teeth)
    assert not find_growth(
        timeline(lambda part: height * (round(part * 300) % period) / period, span, seed)
    )


@given(spans, seeds, st.floats(0, 1), st.floats(0, 1), st.floats(10, 5000))
def test_warm_up_and_two_one_off_allocations_are_not(span, seed, first, second, size):
    def shape(part):
        return 40 * (1 - math.exp(-part * 30)) + size * ((part > first) + (part > second))

    assert not find_growth(timeline(shape, span, seed))


@pytest.mark.parametrize("first", [2.0, 2.3, 2.6, 2.9])
def test_two_one_off_rises_are_no_growth_wherever_they_fall(first):
    def part(time, began, seconds):
        return min(max((time - began) / seconds, 0), 1)

    times = [0.8 + index / 10 for index in range(75)]
    for second in (5.5 + index / 50 for index in range(50)):
        sizes = [15 + 37 * part(each, first, 1.1) + 38 * part(each, second, 0.15) for each in times]
        assert find_growth([(t, size * MIB) for t, size in zip(times, sizes, strict=True)]) is None
