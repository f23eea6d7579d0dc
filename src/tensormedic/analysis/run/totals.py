"""A run's overall figures, by which two runs are compared."""

from tensormedic.analysis import rising, timeline
from tensormedic.analysis.leaks.search import ProcessGrowth
from tensormedic.recording.model import Recording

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
    judged = [(each.process, each.stretch) for each in processes if each.stretch]
    halves = (
        [
            point
            for point in timeline.held_points(process)
            if (s.start + s.end) / 2 <= point[0] <= s.end
        ]
        for process, s in judged
    )
    return max(0.0, sum(map(rising.floor_rate, halves)))
