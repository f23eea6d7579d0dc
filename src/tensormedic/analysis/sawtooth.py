"""Tells a sawtooth that a one-off allocation has lifted from memory that keeps growing.

After such an allocation, memory never falls back to where the tooth began. The tooth's climb then
looks like memory that was kept, and so does the climb of the last tooth, which has yet to fall.
The troughs show the truth: a leak lifts each of them, and a one-off lifts one or two.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

# A tooth is like another if it is no more than this many times as long, as steep or as tall.
SLACK = 1.5
# A one-off allocation that is under way as a tooth falls lifts two troughs.
_MOST_LIFTED_TEETH = 2
# It can also hide a fall, and make one tooth of two.
_HIDDEN_FALLS = 1
# One rise and fall may be the loading of data, which says nothing of what follows.
_FEWEST_LEVEL_TEETH = 2
# A tooth that keeps less than this share of what the growth would add has come back level.
_LEVEL_SHARE = 0.3

Points = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Tooth:
    """The readings from one trough to the next. The last tooth runs to the last reading."""

    start: float
    end: float
    kept_bytes: float
    climb_bytes_per_s: float  # in its middle third, so that a brief spike has none

    @property
    def seconds(self) -> float:
        return self.end - self.start


def teeth(points: Points, smallest_fall_bytes: float) -> list[Tooth]:
    """Cuts the readings at the bottom of each fall of at least that size."""
    troughs, peak = [0], points[0][1]
    for index, ((_, value), (_, following)) in enumerate(pairwise(points)):
        peak = max(peak, value)
        if peak - value >= smallest_fall_bytes and following >= value:
            troughs.append(index)
            peak = value
    return [_tooth(points[a : b + 1]) for a, b in pairwise([*troughs, len(points) - 1])]


def _tooth(points: Points) -> Tooth:
    (start, first), (end, last) = points[0], points[-1]
    third = (len(points) - 1) // 3
    (early, low), (late, high) = points[third], points[-1 - third]
    return Tooth(start, end, last - first, (high - low) / (late - early) if late > early else 0.0)


def explains(found: list[Tooth], since: float, bytes_per_s: float) -> bool:
    """Returns whether the teeth and one allocation account for a rise of at least that rate.

    They do if few teeth since then have kept anything, and the sawtooth is still going on: teeth
    that climbed as fast gave it all back, and no later one has lasted much longer.
    """

    def is_level(tooth: Tooth) -> bool:
        return tooth.kept_bytes < _LEVEL_SHARE * bytes_per_s * tooth.seconds

    finished = found[:-1]
    if sum(not is_level(each) for each in finished if each.end > since) > _MOST_LIFTED_TEETH:
        return False
    longest_later_s, alike = found[-1].seconds, 0
    for tooth in reversed(finished):
        alike += (
            is_level(tooth)
            and bytes_per_s <= SLACK * tooth.climb_bytes_per_s
            and longest_later_s <= (SLACK + _HIDDEN_FALLS) * tooth.seconds
        )
        longest_later_s = max(longest_later_s, tooth.seconds)
    return alike >= _FEWEST_LEVEL_TEETH
