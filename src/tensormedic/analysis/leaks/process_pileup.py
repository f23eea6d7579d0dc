"""A job can also grow by processes that pile up, while each of them stays level."""

from dataclasses import replace

from tensormedic.analysis import timeline, trend, words
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.leaks.case import Claim
from tensormedic.analysis.rules.leaks import unexplained_growth
from tensormedic.analysis.timeline import Stretch
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import Process, Recording

_FEWEST_ADDED = 6
_MOMENTS = 120


def piling_up(recording: Recording, stretch: Stretch) -> tuple[Growth, Claim] | None:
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
    growth = replace(
        growth,
        rate=growth.rate * scale,
        slowest=growth.slowest * scale,
        fastest=growth.fastest * scale,
    )
    finding = Finding(
        unexplained_growth.ID,
        "problem",
        "the job keeps starting processes that never end",
        facts={"processes": after},
        evidence=[
            f"it went from {before} to {after} processes in {words.duration(growth.seconds)}"
        ],
        fix="look for a Pool, Process or loader that is made in a loop; make it once, or "
        "close and join it",
    )
    return growth, Claim(finding, growth.rate)


def _uninherited_bytes(living: list[Process], growth: Growth) -> float:
    """What the new processes hold beyond all that their parents had."""
    by_pid = {each.pid: each for each in living}
    return sum(
        max(0.0, each.held.at(growth.end) - parent.peak.at(each.started, float("inf")))
        for each in living
        if each.started > growth.start and (parent := by_pid.get(each.parent or 0))
    )
