"""A run's overall figures, by which two runs are compared."""

from tensormedic.analysis import timeline
from tensormedic.analysis.leaks.search import ProcessGrowth
from tensormedic.analysis.timeline import Stretch
from tensormedic.recording.model import Process, Recording

_MOMENTS = 200


def traces(recording: Recording) -> int | None:
    counts = [c.values[-1] for probe in recording.probes for c in probe.family("traces").values()]
    return round(sum(counts)) if recording.probes else None


def steps(recording: Recording) -> int | None:
    counts = [timeline.steps_between(each, 0, each.last_seen) for each in recording.probes]
    return round(max(counts, default=0)) or None


def peak_bytes(recording: Recording) -> int | None:
    """Returns the job's peak. In a recording with no such record, a shared page counts for each."""
    if recording.peaks:
        return recording.peaks[-1].bytes
    sampled = [each for each in recording.processes if each.peak]
    tops = [max(zip(each.peak.values, each.peak.times, strict=True)) for each in sampled]
    apart = recording.shared.apart
    tops = sorted(tops)[-_MOMENTS:]
    tops += [max(zip(apart.values, apart.times, strict=True))] if apart else []
    sums = [
        apart.at(time) + sum(each.peak.at(time) for each in sampled if time <= each.peak.times[-1])
        for _, time in tops
    ]
    return round(max(sums)) if sums else None


def drift(processes: list[ProcessGrowth]) -> float:
    """Returns how fast their memory rose in the last half of the time that was judged."""
    return max(0.0, sum(_drift(each.process, each.stretch) for each in processes if each.stretch))


def _drift(process: Process, stretch: Stretch) -> float:
    """A leak rises over the last half and over the last quarter too. A jump does only one."""
    points, eighth_s = timeline.held_points(process), stretch.seconds / 8

    def low(back: int) -> float | None:
        end = stretch.end - back * eighth_s
        return min((size for time, size in points if end - eighth_s <= time <= end), default=None)

    last, earlier = low(0), {back: low(back) for back in (2, 4)}
    rates = ((last - size) / (back * eighth_s) for back, size in earlier.items() if last and size)
    return min(rates, default=0.0)
