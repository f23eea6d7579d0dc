"""Judges each process's memory on the GPU, with the rules that serve the host."""

from dataclasses import replace
from statistics import fmean

from tensormedic.analysis import attribution, timeline, trend
from tensormedic.analysis.case import Case
from tensormedic.analysis.judge import Judgement
from tensormedic.analysis.rules import retained_objects
from tensormedic.analysis.source import Sources
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import Inside, Process, Recording, Series

# A failing allocation is retried for this long, and nothing moves meanwhile.
RETRY_S = 10.0
_COUNTS = {"items", "traces", "models_built", "ops"}


def judge(recording: Recording) -> list[Judgement]:
    found = [_judge_process(recording, each) for each in recording.processes]
    return [each for each in found if each is not None]


def in_use(inside: Inside) -> Series:
    """The allocators' figure, summed. Empty where TensorFlow gives none."""
    total, pools = Series(), [pool.in_use for pool in inside.pools if pool.in_use]
    for index, time in enumerate(pools[0].times if pools else ()):
        total.append(time, sum(each.values[min(index, len(each) - 1)] for each in pools))
    return total


def ended_by_exhaustion(inside: Inside) -> bool:
    """A search for the largest batch fails on purpose, and training then goes on."""
    return bool(inside.exhaustions) and inside.last_seen - inside.exhaustions[-1].time < RETRY_S / 2


def _held_in_tensors(inside: Inside) -> Series:
    total = Series()
    tops = [each.gpu_size for each in inside.holders.values() if each.parent not in inside.holders]
    for time in inside.census_times:
        total.append(time, sum(each.at(time, each.values[0]) for each in tops))
    return total


def case(recording: Recording, inside: Inside, growth: Growth) -> Case:
    """The inside view with the GPU's figures where the rules look for the host's."""
    view = replace(
        inside,
        holders={path: replace(each, size=each.gpu_size) for path, each in inside.holders.items()},
        malloc_in_use=in_use(inside),
    )
    room = max((pool.limit_bytes for pool in inside.pools), default=0) - growth.last_bytes
    return Case(view, growth, Sources(recording.sources), room, on_gpu=True)


def _judge_process(recording: Recording, process: Process) -> Judgement | None:
    inside = process.inside
    if inside is None or not inside.pools:
        return None
    measured = in_use(inside)
    series = measured or _held_in_tensors(inside)
    ran_out = ended_by_exhaustion(inside)
    failed = inside.exhaustions[-1].time - RETRY_S if ran_out else float("inf")
    for stretch in timeline.stretches(process, None):
        points = series.between(stretch.start, min(stretch.end, failed))
        growth = trend.find_growth(points, sudden=ran_out)
        claims = attribution.attribute(case(recording, inside, growth)) if growth else []
        if growth is None or not claims:
            continue
        ids = {claim.finding.id for claim in claims}
        if not measured and retained_objects.ID not in ids:
            continue
        # Without a count that rises, the figure itself must be plain.
        is_counted = any(_COUNTS & claim.finding.facts.keys() for claim in claims)
        if not is_counted and _scatter(points, growth) > growth.bytes / 4:
            continue
        return Judgement(process, stretch, growth, claims, on_gpu=True)
    return None


def _scatter(points: list[tuple[float, float]], growth: Growth) -> float:
    """Readings that fall at random within a step make a floor that seems to rise at its end."""
    return fmean(
        abs(value - growth.first_bytes - growth.rate * (time - growth.start))
        for time, value in points
        if time >= growth.start
    )


def drop_mirrors(host: list[Judgement], gpu: list[Judgement]) -> None:
    """A tensor on the GPU also keeps a handle, and at times a copy, on the host."""
    leaking = {each.process.pid: each.leak_rate for each in gpu if each.leak_rate}
    for judgement in host:
        on_gpu = leaking.get(judgement.process.pid, 0.0)
        judgement.claims = [
            claim
            for claim in judgement.claims
            if not claim.by_elimination or (claim.rate or 0.0) > 1.3 * on_gpu
        ]
