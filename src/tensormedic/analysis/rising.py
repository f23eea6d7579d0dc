"""Answers "is it rising?" for four kinds of figure. `trend` answers it for a process's memory."""

import operator
from itertools import accumulate, pairwise

from tensormedic.analysis.sawtooth import Points
from tensormedic.recording.model import Series

# Two points always make a line, so a trend takes three.
FEWEST_POINTS = 3
# A holder's sizes are estimates. A smaller part of its gain than the first of these is no rise,
# and one that keeps less than the second is being emptied.
_NOISE_SHARE, _KEPT_SHARE = 0.02, 0.5
# Samples from `top` must gain more than a healthy process drifts, and in most intervals.
_SMALLEST_RISE, _MOST_INTERVALS = 0.05, 0.8
_LEVELLED_OFF = 0.1  # of the mean rise, in the last third


def floor_rate(points: Points) -> float:
    """Returns how fast a noisy figure rose: from the low of its first third to that of its last."""
    third = len(points) // 3
    if not third:
        return 0.0
    first, last = (min(part, key=lambda p: p[1]) for part in (points[:third], points[-third:]))
    return (last[1] - first[1]) / (last[0] - first[0]) if last[0] > first[0] else 0.0


def counts_rise(counters: list[Series], start: float, end: float) -> bool:
    """Returns whether the counters' sum rose in both halves of a time, and more than twice."""
    middle = (start + end) / 2
    halves = [sum(c.rise(a, b) for c in counters) for a, b in ((start, middle), (middle, end))]
    moments = {time for each in counters for time in each.times if time <= end}
    return min(halves) > 0 and len(moments) >= FEWEST_POINTS


def census_rate(points: Points) -> float:
    """Returns a holder's rise a second, if it rose more than once and kept what it gained."""
    changes = [after[1] - before[1] for before, after in pairwise(points)]
    gained = sum(change for change in changes if change > 0)
    rises = sum(change > _NOISE_SHARE * gained for change in changes)
    if rises < 2 or sum(changes) < _KEPT_SHARE * gained:
        return 0.0
    return sum(changes) / (points[-1][0] - points[0][0])


def samples_rise(sizes: list[int]) -> bool:
    """Returns whether a few pasted sizes, which have no times, are still rising at their end."""
    if len(sizes) < FEWEST_POINTS or sizes[-1] <= (1 + _SMALLEST_RISE) * sizes[0]:
        return False
    rises = [after - before for before, after in pairwise(sizes)]
    late, mean = rises[-max(1, len(rises) // 3) :], sum(rises) / len(rises)
    is_steady = sum(each > 0 for each in rises) >= _MOST_INTERVALS * len(rises)
    return is_steady and sum(late) / len(late) >= _LEVELLED_OFF * mean


def largest_fall(points: Points) -> float:
    values = [value for _, value in points]
    return max(map(operator.sub, accumulate(values, max), values), default=0.0)
