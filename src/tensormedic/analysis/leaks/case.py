"""One growing process, with the questions that the rules ask about it."""

import operator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise, takewhile
from statistics import median

from tensormedic.analysis import timeline
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.leaks import line_gains
from tensormedic.analysis.leaks.line_gains import LineGain
from tensormedic.analysis.source.files import Sources
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import Holder, LineSample, Place, ProbeData, Series

# A buffer "fits" if what it has still to take leaves a tenth of the room.
_USABLE_ROOM = 0.9


@dataclass
class Claim:
    """A rule's answer. A claim without a rate takes a share of what the measured ones leave."""

    finding: Finding
    rate: float | None = None
    lines: set[Place] = field(default_factory=set)  # where its memory would be charged
    only_numbers: bool = False
    by_elimination: bool = False

    @property
    def is_harmless(self) -> bool:
        return self.finding.severity == "normal"


@dataclass(frozen=True)
class GrowingHolder:
    holder: Holder
    rate: float  # bytes a second
    items_per_s: float
    has_stopped: bool
    last_size: float
    last_length: float | None  # None unless it gains items


class GrowthCase:
    def __init__(
        self,
        probe: ProbeData,
        growth: Growth,
        sources: Sources,
        headroom: float | None,
        on_gpu: bool = False,
    ) -> None:
        self.probe = probe
        self.growth = growth
        self.sources = sources
        self.room = None if headroom is None else _USABLE_ROOM * headroom
        self.on_gpu = on_gpu

    def fits(self, further_bytes: float) -> bool:
        return self.room is None or further_bytes <= self.room

    def version(self, package: str = "tensorflow") -> tuple[int, ...]:
        return self.probe.version(package)

    def rise(self, counter: Series) -> float:
        return counter.rise(self.growth.start, self.growth.end)

    def rate_of(self, series: Series) -> float:
        """How fast a sampled figure rose while memory grew."""
        points = series.between(self.growth.start, self.growth.end)
        third = len(points) // 3
        if not third:
            return 0.0
        first, last = min(points[:third], key=_value), min(points[-third:], key=_value)
        return (last[1] - first[1]) / (last[0] - first[0]) if last[0] > first[0] else 0.0

    def keeps_rising(self, counters: list[Series]) -> bool:
        """Whether the counters' sum rose in both halves of the growth, and more than twice."""
        start, end = self.growth.start, self.growth.end
        middle = (start + end) / 2
        halves = [sum(c.rise(a, b) for c in counters) for a, b in ((start, middle), (middle, end))]
        moments = {time for each in counters for time in each.times if time <= end}
        return min(halves) > 0 and len(moments) >= 3

    def steps(self) -> float:
        return timeline.steps_between(self.probe, self.growth.start, self.growth.end)

    def stack(self, site: str) -> tuple[Place, ...]:
        return self.probe.sites.get(site, ())

    @cached_property
    def temporary_bytes(self) -> float:
        """The most that the process took and gave back again while memory grew."""
        in_use = self.probe.malloc_in_use or self.probe.held
        return _largest_fall(in_use.between(self.growth.start, self.growth.end))

    @cached_property
    def line_samples(self) -> list[LineSample]:
        """The latest windows that saw this growth; warm-up's would mislead."""
        reach = self.growth.start - self.growth.seconds / 3
        metered = [each for each in self.probe.line_samples if (each.meter == "gpu") == self.on_gpu]
        seen = [each for each in metered if each.time - each.seconds >= reach]
        return [each for each in seen if each.time - each.seconds <= self.growth.end][-5:]

    @cached_property
    def line_gains(self) -> list[LineGain]:
        held = [each.rate for each in self.holders if each.rate >= 0.05 * self.growth.rate]
        return line_gains.surviving(self.line_samples, held, self.sources)

    @cached_property
    def holders(self) -> list[GrowingHolder]:
        """The paths that grew, largest first: the container itself, not those above or below it."""
        measured = [self._measure(holder) for holder in self.probe.holders.values()]
        growing = {each.holder.path: each for each in measured if each is not None}
        lengthening = {path for path, each in growing.items() if each.items_per_s > 0}
        found = []
        for path, each in growing.items():
            below = [other for other in growing.values() if other.holder.parent == path]
            explained_below = below and (
                sum(other.rate for other in below) >= 0.5 * each.rate or not each.holder.length
            )
            inside_another = any(_is_below(path, outer) for outer in lengthening)
            if not inside_another and (path in lengthening or not explained_below):
                found.append(each)
        return sorted(found, key=lambda each: -each.rate)

    def _measure(self, holder: Holder) -> GrowingHolder | None:
        sizes = self._census_points(holder.size)
        if len(sizes) < 3:
            return None
        lengths = self._census_points(holder.length)
        rate, items_per_s = _steady_rate(sizes), _steady_rate(lengths)
        if rate <= 0 and items_per_s <= 0:
            return None
        if self._may_be_refilling(holder.length if items_per_s else holder.size, sizes):
            return None
        has_stopped = _has_stopped([point for point in lengths if point[0] <= self.growth.end])
        length = lengths[-1][1] if items_per_s else None
        return GrowingHolder(holder, max(0.0, rate), items_per_s, has_stopped, sizes[-1][1], length)

    def _may_be_refilling(self, extent: Series, sizes: list[tuple[float, float]]) -> bool:
        """Returns whether the holder's gain may only be the moments at which the censuses fell.

        A container that is emptied again and again seems to grow if each census finds it a little
        fuller. So one that has shrunk must gain more than the process gives back at a time.
        """
        has_shrunk = _largest_fall(extent.between(0, self.growth.end)) > 0
        return has_shrunk and 0 < sizes[-1][1] - sizes[0][1] <= self.temporary_bytes

    def _census_points(self, series: Series) -> list[tuple[float, float]]:
        """The censuses during the growth, and earlier ones if those are too few."""
        points = series.between(0, self.growth.end + 0.5)
        if len(points) > 1 and points[-1][0] > self.growth.end and points[-1][1] < points[-2][1]:
            points.pop()  # emptied as the loop ended
        during = [point for point in points if point[0] >= self.growth.start]
        return points[-max(4, len(during)) :] if during else []


def _value(point: tuple[float, float]) -> float:
    return point[1]


def _largest_fall(points: list[tuple[float, float]]) -> float:
    values = [value for _, value in points]
    return max(map(operator.sub, accumulate(values, max), values), default=0.0)


def _is_below(path: str, outer: str) -> bool:
    return path.startswith((outer + ".", outer + "["))


def _steady_rate(points: list[tuple[float, float]]) -> float:
    """The rise a second, if it rose more than once and kept what it gained."""
    changes = [after[1] - before[1] for before, after in pairwise(points)]
    gained = sum(change for change in changes if change > 0)
    rises = sum(change > 0.02 * gained for change in changes)
    if rises < 2 or sum(changes) < 0.5 * gained:
        return 0.0
    return sum(changes) / (points[-1][0] - points[0][0])


def _has_stopped(lengths: list[tuple[float, float]]) -> bool:
    """It gained many items between any two censuses, and then gained none."""
    gains = [after[1] - before[1] for before, after in pairwise(lengths)]
    filling = list(takewhile(bool, gains))
    return (
        2 <= len(filling) < len(gains) and median(filling) >= 8 and not any(gains[len(filling) :])
    )
