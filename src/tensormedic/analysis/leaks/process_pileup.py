"""Detects a job that grows by processes that pile up, while each of them stays level."""

from dataclasses import dataclass, replace

from tensormedic.analysis import timeline, trend
from tensormedic.analysis.timeline import Stretch
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import Process, Recording

_FEWEST_ADDED = 6
_MOMENTS = 120


@dataclass(frozen=True)
class Pileup:
    growth: Growth
    processes_before: int
    processes_after: int


def find(recording: Recording, stretch: Stretch) -> Pileup | None:
    def living(time: float) -> list[Process]:
        return [p for p in recording.processes if p.started <= time < (p.gone or float("inf"))]

    if len(recording.processes) <= _FEWEST_ADDED:
        return None
    moments = [stretch.start + stretch.seconds * i / _MOMENTS for i in range(_MOMENTS + 1)]
    points = [(time, sum(p.held.at(time) for p in living(time))) for time in moments]
    end = timeline.before_teardown(points, stretch)  # a parent ends its children before itself
    if len(living(end)) - len(living(stretch.start)) < _FEWEST_ADDED:
        return None
    growth = trend.find_growth([point for point in points if point[0] <= end])
    if growth is None:
        return None
    before, after = len(living(growth.start)), len(living(growth.end))
    # Forked processes share pages, so their sum overstates. The room that was lost does not, but
    # it understates when another program frees memory meanwhile.
    lost = max(
        recording.headroom.at(growth.start) - recording.headroom.at(growth.end),
        _uninherited_bytes(living(growth.end), growth),
    )
    if after - before < _FEWEST_ADDED / 2 or lost < trend.SURE_GROWTH:
        return None
    scale = min(1.0, lost / growth.bytes)
    rates = {name: getattr(growth, name) * scale for name in ("rate", "slowest", "fastest")}
    return Pileup(replace(growth, **rates), before, after)


def _uninherited_bytes(living: list[Process], growth: Growth) -> float:
    """Returns what the new processes hold beyond all that their parents had."""
    by_pid = {each.pid: each for each in living}
    return sum(
        max(0.0, each.held.at(growth.end) - parent.peak.at(each.started, float("inf")))
        for each in living
        if each.started > growth.start and (parent := by_pid.get(each.parent or 0))
    )
