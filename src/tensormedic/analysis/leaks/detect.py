"""Judges each process of a recording by itself."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tensormedic.analysis import timeline, trend
from tensormedic.analysis.leaks import measure, process_pileup
from tensormedic.analysis.leaks.case import Claim, GrowthCase
from tensormedic.analysis.rules.leaks import uncollected_cycles
from tensormedic.analysis.source.files import Sources
from tensormedic.analysis.timeline import Stretch
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import ProbeData, Process, Recording

# A worker that the job outlives by this much has given its memory back.
_RETIRED_SHARE = 0.25


@dataclass
class ProcessGrowth:
    process: Process
    stretch: Stretch | None  # None if it was not watched for long enough
    growth: Growth | None = None
    claims: list[Claim] = field(default_factory=list)
    on_gpu: bool = False

    @property
    def leak_rate(self) -> float:
        return sum(claim.rate or 0.0 for claim in self.claims if not claim.is_harmless)


def judge(recording: Recording, victim: Process | None) -> list[ProcessGrowth]:
    """`victim` is the process that ran out of memory, if one did."""
    loops = [loop for each in recording.processes if (loop := timeline.stepping(each.probe))]
    last_step = max((loop.end for loop in loops), default=None)
    last_seen = max((each.held.times[-1] for each in recording.processes if each.held), default=0.0)
    judgements = []
    for process in recording.processes:
        retired = (
            process.gone is not None
            and process is not victim
            and timeline.stepping(process.probe) is None
            and (last_step or last_seen) - process.gone
            > _RETIRED_SHARE * (process.gone - process.started)
        )
        if not retired:
            judgements.append(_judge_process(recording, process, last_step, process is victim))
    watched = [each for each in judgements if each.stretch]
    if watched and not any(each.leak_rate for each in judgements):
        first = watched[0]
        piled = process_pileup.piling_up(recording, first.stretch) if first.stretch else None
        if piled is not None:
            first.growth, first.claims = piled[0], [piled[1]]
    return judgements


def _judge_process(
    recording: Recording, process: Process, last_step: float | None, died: bool
) -> ProcessGrowth:
    stretches = timeline.stretches(process, last_step, died)
    points = timeline.held_points(process)
    probe = process.probe or ProbeData()

    def case(growth: Growth) -> GrowthCase:
        headroom = recording.headroom.at(growth.end) if recording.headroom else None
        return GrowthCase(probe, growth, Sources(recording.sources), 0.0 if died else headroom)

    found = [ProcessGrowth(process, stretches[0] if stretches else None)]
    for stretch in stretches:
        within = [point for point in points if stretch.start <= point[0] <= stretch.end]
        if answer := _attribute_best(map(case, trend.growing_windows(within, sudden=died))):
            found.append(ProcessGrowth(process, stretch, *answer))
        elif growth := trend.find_growth(trend.without_dips(within)):
            # Dropping readings can make a trend, so this one needs a holder that was weighed.
            claims = measure.attribute(case(growth))
            if claims and all("items" in each.finding.facts for each in claims):
                found.append(ProcessGrowth(process, stretch, growth, claims))
        if not found[-1].leak_rate and (hidden := uncollected_cycles.hidden_growth(probe, stretch)):
            claims = [
                replace(each, rate=hidden.rate) for each in uncollected_cycles.check(case(hidden))
            ]
            found.append(ProcessGrowth(process, stretch, hidden, claims))
        if found[-1].leak_rate:
            return found[-1]
    return next((each for each in found if each.claims), found[0])


def _attribute_best(cases: Iterator[GrowthCase]) -> tuple[Growth, list[Claim]] | None:
    """A window that joins warm-up to a late leak shows no cause, where a shorter one does."""
    first = next(cases, None)
    if first is None:
        return None
    claims = measure.attribute(first)
    if all(each.by_elimination and each.is_harmless for each in claims):
        for shorter in (each for each in cases if each.growth.seconds < first.growth.seconds):
            later = measure.attribute(shorter)
            if any(
                each.finding.severity == "problem" and not each.by_elimination for each in later
            ):
                return shorter.growth, later
    return first.growth, claims
