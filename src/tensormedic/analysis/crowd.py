"""A job can also grow by processes that pile up, while each of them stays level."""

from dataclasses import replace

from tensormedic.analysis import trend, words
from tensormedic.analysis.case import Claim
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.rules import unexplained_growth
from tensormedic.analysis.timeline import Stretch
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import Process, Recording

_FEWEST_ADDED = 6
_MOMENTS = 120


def piling_up(recording: Recording, stretch: Stretch) -> tuple[Growth, Claim] | None:
    def living(time: float) -> list[Process]:
        return [p for p in recording.processes if p.started <= time < (p.gone or float("inf"))]

    if len(living(stretch.end)) - len(living(stretch.start)) < _FEWEST_ADDED:
        return None
    moments = [stretch.start + stretch.seconds * i / _MOMENTS for i in range(_MOMENTS + 1)]
    growth = trend.find_growth([(t, sum(p.held.at(t) for p in living(t))) for t in moments])
    if growth is None:
        return None
    before, after = len(living(growth.start)), len(living(growth.end))
    # Forked processes share pages, so their sum overstates; the room that was lost does not.
    lost = recording.headroom.at(growth.start) - recording.headroom.at(growth.end)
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
