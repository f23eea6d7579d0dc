"""Memory that is given back again and again is no leak, and does not hide one."""

import itertools

import pytest
from harness import MIB

from tensormedic.analysis.trend import find_growth


def lifted_sawteeth(leak_mib_at):
    """Yields timelines with a one-off at each point of a tooth, which end at each point of one."""
    for one_off_mib, ramp_s, began, readings in itertools.product(
        (20, 40, 80), (0.1, 0.5), range(80, 100, 3), range(110, 150, 3)
    ):

        def mib(index, one_off_mib=one_off_mib, ramp_s=ramp_s, began=began):
            taken = min(1, max(0, (index - began) / 10 / ramp_s))
            return 100 + 2 * (index % 20) + one_off_mib * taken + leak_mib_at(index / 10)

        yield [(index / 10, mib(index) * MIB) for index in range(readings)]


def test_a_one_off_is_no_growth_wherever_it_falls_in_a_tooth():
    assert not list(filter(find_growth, lifted_sawteeth(lambda time: 0)))


def test_a_leak_under_the_same_sawtooth_is_growth():
    assert all(map(find_growth, lifted_sawteeth(lambda time: 15 * time)))


@pytest.mark.parametrize(
    "after",
    [lambda seconds: 5 * seconds, lambda seconds: 100 * max(0, seconds - 2) + 20 * (seconds % 2)],
    ids=["the teeth stop", "it outruns the teeth"],
)
def test_a_leak_that_follows_level_teeth_is_growth(after):
    times = [index / 10 for index in range(160)]
    mib = [20 * (time % 2) if time < 10 else after(time - 10) for time in times]
    assert find_growth([(time, each * MIB) for time, each in zip(times, mib, strict=True)])
