"""Judges each process of a recording by itself."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tensormedic.analysis import attribution, crowd, timeline, trend
from tensormedic.analysis.case import Case, Claim
from tensormedic.analysis.rules import uncollected_cycles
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
    on_gpu: bool = False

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
    watched = [each for each in judgements if each.stretch]
    if watched and not any(each.leak_rate for each in judgements):
        first = watched[0]
        piled = crowd.piling_up(recording, first.stretch) if first.stretch else None
        if piled is not None:
            first.growth, first.claims = piled[0], [piled[1]]
    return judgements


def _judge_process(
    recording: Recording, process: Process, last_step: float | None, died: bool
) -> Judgement:
    stretches = timeline.stretches(process, last_step, died)
    points = timeline.held_points(process)
    inside = process.inside or Inside()

    def case(growth: Growth) -> Case:
        headroom = recording.headroom.at(growth.end) if recording.headroom else None
        return Case(inside, growth, Sources(recording.sources), 0.0 if died else headroom)

    found = [Judgement(process, stretches[0] if stretches else None)]
    for stretch in stretches:
        within = [point for point in points if stretch.start <= point[0] <= stretch.end]
        if answer := _attribute_best(map(case, trend.growing_windows(within, sudden=died))):
            found.append(Judgement(process, stretch, *answer))
        elif growth := trend.find_growth(trend.without_dips(within)):
            # Dropping readings can make a trend, so this one needs a holder that was weighed.
            claims = attribution.attribute(case(growth))
            if claims and all("items" in each.finding.facts for each in claims):
                found.append(Judgement(process, stretch, growth, claims))
        if not found[-1].leak_rate and (
            hidden := uncollected_cycles.hidden_growth(inside, stretch)
        ):
            claims = [
                replace(each, rate=hidden.rate) for each in uncollected_cycles.check(case(hidden))
            ]
            found.append(Judgement(process, stretch, hidden, claims))
        if found[-1].leak_rate:
            return found[-1]
    return next((each for each in found if each.claims), found[0])


def _attribute_best(cases: Iterator[Case]) -> tuple[Growth, list[Claim]] | None:
    """A window that joins warm-up to a late leak shows no cause, where a shorter one does."""
    first = next(cases, None)
    if first is None:
        return None
    claims = attribution.attribute(first)
    if all(each.by_elimination and each.is_harmless for each in claims):
        for shorter in (each for each in cases if each.growth.seconds < first.growth.seconds):
            later = attribution.attribute(shorter)
            if any(
                each.finding.severity == "problem" and not each.by_elimination for each in later
            ):
                return shorter.growth, later
    return first.growth, claims
