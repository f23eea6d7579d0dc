"""How often the guard of `should_stop` and the Keras callback reads the memory."""

from clocks import Clock

from tensormedic.runtime.api.cures.guard import Guard
from tensormedic.runtime.api.cures.pressure import Pressure


def test_fast_steps_are_checked_twenty_times_a_second_and_slow_ones_every_time():
    clock = Clock()
    guard = Guard(Pressure(None), clock)
    assert sum(guard.is_due() for _ in clock.ticks(1, interval_s=1 / 1024)) == 20
    assert all(guard.is_due() for _ in clock.ticks(1, interval_s=0.1))
