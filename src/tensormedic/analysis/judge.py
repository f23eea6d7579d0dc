"""Judges each process of a recording by itself."""

from dataclasses import dataclass, field

from tensormedic.analysis import attribution, timeline, trend
from tensormedic.analysis.case import Case, Claim
from tensormedic.analysis.source import Sources
from tensormedic.analysis.timeline import Stretch
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import Inside, Process, Recording

# A worker that the job outlives by this much has given its memory back.
_RETIRED_SHARE = 0.25


@dataclass
class Judgement:
    process: Process
    stretch: Stretch | None  # None if it was not watched for long enough
    growth: Growth | None = None
    claims: list[Claim] = field(default_factory=list)

    @property
    def leak_rate(self) -> float:
        return sum(claim.rate or 0.0 for claim in self.claims if not claim.is_harmless)


def judge(recording: Recording, victim: Process | None) -> list[Judgement]:
    """`victim` is the process that ran out of memory, if one did."""
    loops = [loop for each in recording.processes if (loop := timeline.stepping(each.inside))]
    last_step = max((loop.end for loop in loops), default=None)
    last_seen = max((each.held.times[-1] for each in recording.processes if each.held), default=0.0)
    judgements = []
    for process in recording.processes:
        retired = (
            process.gone is not None
            and process is not victim
            and timeline.stepping(process.inside) is None
            and (last_step or last_seen) - process.gone
            > _RETIRED_SHARE * (process.gone - process.started)
        )
        if not retired:
            judgements.append(_judge_process(recording, process, last_step, process is victim))
    return judgements


def _judge_process(
    recording: Recording, process: Process, last_step: float | None, died: bool
) -> Judgement:
    stretches = timeline.stretches(process, last_step)
    points = timeline.held_points(process)
    first = Judgement(process, stretches[0] if stretches else None)
    for stretch in stretches:
        within = [point for point in points if stretch.start <= point[0] <= stretch.end]
        growth = trend.find_growth(within, sudden=died)
        if growth is None:
            continue
        headroom = (
            0.0 if died else (recording.headroom.at(growth.end) if recording.headroom else None)
        )
        case = Case(process.inside or Inside(), growth, Sources(recording.sources), headroom)
        claims = attribution.attribute(case)
        if claims:
            return Judgement(process, stretch, growth, claims)
    return first
