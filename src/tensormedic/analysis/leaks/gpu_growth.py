"""Judges each process's memory on the GPU, with the rules that serve the host."""

from dataclasses import replace
from statistics import fmean

from tensormedic.analysis import timeline, trend
from tensormedic.analysis.leaks import measure
from tensormedic.analysis.leaks.case import GrowthCase
from tensormedic.analysis.leaks.detect import ProcessGrowth
from tensormedic.analysis.rules.leaks import retained_objects
from tensormedic.analysis.source.files import Sources
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import ProbeData, Process, Recording, Series

# A failing allocation is retried for this long, and nothing moves meanwhile.
RETRY_S = 10.0
_COUNTS = {"items", "traces", "models_built", "ops"}


def judge(recording: Recording) -> list[ProcessGrowth]:
    found = [_judge_process(recording, each) for each in recording.processes]
    return [each for each in found if each is not None]


def in_use(probe: ProbeData) -> Series:
    """The allocators' figure, summed. Empty where TensorFlow gives none."""
    total, pools = Series(), [pool.in_use for pool in probe.pools if pool.in_use]
    for index, time in enumerate(pools[0].times if pools else ()):
        total.append(time, sum(each.values[min(index, len(each) - 1)] for each in pools))
    return total


def ended_by_exhaustion(probe: ProbeData) -> bool:
    """A search for the largest batch fails on purpose, and training then goes on."""
    return bool(probe.exhaustions) and probe.last_seen - probe.exhaustions[-1].time < RETRY_S / 2


def _held_in_tensors(probe: ProbeData) -> Series:
    total = Series()
    tops = [each.gpu_size for each in probe.holders.values() if each.parent not in probe.holders]
    for time in probe.census_times:
        total.append(time, sum(each.at(time, each.values[0]) for each in tops))
    return total


def case(recording: Recording, probe: ProbeData, growth: Growth) -> GrowthCase:
    """The inside view with the GPU's figures where the rules look for the host's."""
    view = replace(
        probe,
        holders={path: replace(each, size=each.gpu_size) for path, each in probe.holders.items()},
        malloc_in_use=in_use(probe),
    )
    room = max((pool.limit_bytes for pool in probe.pools), default=0) - growth.last_bytes
    return GrowthCase(view, growth, Sources(recording.sources), room, on_gpu=True)


def _judge_process(recording: Recording, process: Process) -> ProcessGrowth | None:
    probe = process.probe
    if probe is None or not probe.pools:
        return None
    measured = in_use(probe)
    series = measured or _held_in_tensors(probe)
    ran_out = ended_by_exhaustion(probe)
    failed = probe.exhaustions[-1].time - RETRY_S if ran_out else float("inf")
    for stretch in timeline.stretches(process, None):
        points = series.between(stretch.start, min(stretch.end, failed))
        growth = trend.find_growth(points, sudden=ran_out)
        claims = measure.attribute(case(recording, probe, growth)) if growth else []
        if growth is None or not claims:
            continue
        ids = {claim.finding.id for claim in claims}
        if not measured and retained_objects.ID not in ids:
            continue
        # Without a count that rises, the figure itself must be plain.
        is_counted = any(_COUNTS & claim.finding.facts.keys() for claim in claims)
        if not is_counted and _scatter(points, growth) > growth.bytes / 4:
            continue
        return ProcessGrowth(process, stretch, growth, claims, on_gpu=True)
    return None


def _scatter(points: list[tuple[float, float]], growth: Growth) -> float:
    """Readings that fall at random within a step make a floor that seems to rise at its end."""
    return fmean(
        abs(value - growth.first_bytes - growth.rate * (time - growth.start))
        for time, value in points
        if time >= growth.start
    )


def drop_mirrors(host: list[ProcessGrowth], gpu: list[ProcessGrowth]) -> None:
    """A tensor on the GPU also keeps a handle, and at times a copy, on the host."""
    leaking = {each.process.pid: each.leak_rate for each in gpu if each.leak_rate}
    for judgement in host:
        on_gpu = leaking.get(judgement.process.pid, 0.0)
        judgement.claims = [
            claim
            for claim in judgement.claims
            if not claim.by_elimination or (claim.rate or 0.0) > 1.3 * on_gpu
        ]
