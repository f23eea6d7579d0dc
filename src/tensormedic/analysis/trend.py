"""Finds whether memory is still growing at the end of a stretch of time.

Only memory that was never given back counts: the floor at a moment is the lowest reading from
then on. Spikes and the teeth of a sawtooth vanish from it. Growth must then show in each third of
a window that ends where the stretch ends, which warm-up, a plateau and a single step do not do.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from tensormedic.analysis import sawtooth
from tensormedic.analysis.sawtooth import Points
from tensormedic.analysis.words import MIB

# Healthy Keras runs creep by up to 3 MiB in their last half, and the smallest real leaks add 10.
# Growth between these two figures is believed only if a cause is found for it.
SMALLEST_GROWTH, SURE_GROWTH = 3 * MIB, 7 * MIB
SHORTEST_WINDOW_S = 2.5

_SMALLEST_THIRD = 0.3  # of the middle-sized third
_LARGEST_THIRD = 2.2
_MILESTONES = 20
_SMALLEST_MILESTONE = MIB / 2  # less than this is noise
_STALL_GAPS = 3
_SHORTEST_STALL_S = 1.2
_BLOCKS = 12
_RISING_BLOCK = 0.25  # of a block's even share of the growth; less is a pause
_WINDOWS = (0.5, 0.7, 0.9)  # of the stretch, in the order in which they are tried
_SHRINK = 0.75  # each shorter window overlaps most of the one before
_LEAST_DOUBT = 0.15  # of the rate; even a straight line may not stay one


@dataclass(frozen=True)
class Growth:
    start: float
    end: float
    first_bytes: float
    last_bytes: float
    rate: float  # bytes a second, as are the next two
    slowest: float
    fastest: float
    rising_blocks: int  # in how many twelfths of the window the floor rose
    last_half_bytes: float  # what the rate adds in half of the stretch, or in a shorter window

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def bytes(self) -> float:
        return self.rate * self.seconds


class _Floor:
    def __init__(self, points: Points) -> None:
        self.times = [time for time, _ in points]
        self.values = list(accumulate((value for _, value in reversed(points)), min))[::-1]

    def at(self, time: float) -> float:
        return self.values[max(0, bisect_right(self.times, time) - 1)]

    def rises(self, start: float, end: float, parts: int) -> list[float]:
        levels = [self.at(start + (end - start) * part / parts) for part in range(parts)]
        return [after - before for before, after in pairwise([*levels, self.at(end)])]

    def time_of(self, level: float) -> float:
        return self.times[min(bisect_left(self.values, level), len(self.times) - 1)]


def find_growth(points: Points, sudden: bool = False) -> Growth | None:
    """Returns the growth, if any. With `sudden`, it may have begun in a run's last moments."""
    return next(growing_windows(points, sudden), None)


def growing_windows(points: Points, sudden: bool = False) -> Iterator[Growth]:
    """Yields every window that shows growth, the one to prefer first."""
    if len(points) < 6:
        return
    floor = _Floor(points)
    level_until = _last_finished_tooth(points, floor)
    # The floor at the very last readings is only those readings, noise and all.
    end = min(level_until, points[-2 - len(points) // 60][0])
    span = end - points[0][0]
    teeth = sawtooth.teeth(points, SMALLEST_GROWTH)
    for length in _window_lengths(span, sudden):
        growth = _steady_growth(floor, end - length, end, min(length, span / 2))
        if growth is None or _has_stalled(floor, growth, level_until):
            continue
        if not sawtooth.explains(teeth, growth.start, growth.slowest):
            yield growth


def smallest_visible(observed_s: float) -> float:
    """Returns the slowest leak, in bytes a second, that is sure to show in that time."""
    return SURE_GROWTH / (observed_s / 2)


def without_dips(points: Points) -> Points:
    """Smooths out troughs of a single reading, which would hide all growth before them."""
    inner = zip(points, points[1:], points[2:], strict=False)
    return [(now[0], max(now[1], min(before[1], after[1]))) for before, now, after in inner]


def _window_lengths(span: float, sudden: bool) -> Iterator[float]:
    """Yields the last half; then longer, for a slow staircase; then shorter, for a late start."""
    shortest = SHORTEST_WINDOW_S / 2 if sudden else max(SHORTEST_WINDOW_S, span / 10)
    yield from (span * part for part in _WINDOWS if span * part >= shortest)
    length = span / 3
    while length >= shortest:
        yield length
        length *= _SHRINK


def _steady_growth(floor: _Floor, start: float, end: float, judged_s: float) -> Growth | None:
    thirds = floor.rises(start, end, 3)
    smallest, middle, largest = sorted(thirds)
    if middle <= 0 or smallest < _SMALLEST_THIRD * middle:
        return None
    if largest > _LARGEST_THIRD * middle:  # a one-off allocation on top of the trend
        largest = middle
    seconds = end - start
    rate = (smallest + middle + largest) / seconds
    if rate * judged_s < SMALLEST_GROWTH:
        return None
    least = _RISING_BLOCK * rate * seconds / _BLOCKS
    rising = [rise >= least for rise in floor.rises(start, end, _BLOCKS)]
    if _is_two_bursts(rising):
        return None
    return Growth(
        start=start,
        end=end,
        first_bytes=floor.at(start),
        last_bytes=floor.at(end),
        rate=rate,
        slowest=min((1 - _LEAST_DOUBT) * rate, 3 * smallest / seconds),
        fastest=max((1 + _LEAST_DOUBT) * rate, 3 * largest / seconds),
        rising_blocks=sum(rising),
        last_half_bytes=rate * judged_s,
    )


def _is_two_bursts(rising: list[bool]) -> bool:
    """Returns whether the growth is two one-off rises, which can reach into all three thirds."""
    bursts = sum(now and not before for before, now in pairwise([False, *rising]))
    return bursts <= 2 and sum(rising) < len(rising) / 2


def _has_stalled(floor: _Floor, growth: Growth, now: float) -> bool:
    """Returns whether the floor has been level for much longer than it paused while rising."""
    milestones = min(_MILESTONES, int(growth.bytes / _SMALLEST_MILESTONE))
    step = growth.bytes / milestones
    reached = [now]
    for milestone in range(1, milestones):
        reached.append(max(growth.start, floor.time_of(growth.last_bytes - milestone * step)))
    level_s, *pauses = (later - earlier for later, earlier in pairwise(reached))
    return level_s > max(
        _SHORTEST_STALL_S, _STALL_GAPS * max(pauses), 2 * growth.seconds / milestones
    )


def _last_finished_tooth(points: Points, floor: _Floor) -> float:
    """Returns where to stop judging: before a last rise that is like an earlier one that fell."""
    end = points[-1][0]
    began, height = points[0][0], 0.0
    for (time, value), level in zip(points, floor.values, strict=True):
        if value > level:
            height = max(height, value - level)
            continue
        is_alike = (
            end - time <= sawtooth.SLACK * (time - began)
            and floor.values[-1] - level <= sawtooth.SLACK * height
        )
        if is_alike and floor.values[-1] - level >= SMALLEST_GROWTH:
            return time
        began, height = time, 0.0
    return end
