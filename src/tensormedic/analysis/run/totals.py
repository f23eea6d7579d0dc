"""A run's overall figures, by which two runs are compared."""

from tensormedic.analysis import timeline
from tensormedic.recording.model import Recording

_MOMENTS = 200


def facts(recording: Recording) -> dict[str, object]:
    probes = [each.probe for each in recording.processes if each.probe]
    traces = [each.values[-1] for probe in probes for each in probe.family("traces").values()]
    steps = [timeline.steps_between(each, 0, each.last_seen) for each in probes]
    return {
        "peak_bytes": _peak_bytes(recording),
        "traces": round(sum(traces)) if probes else None,
        "steps": round(max(steps, default=0)) or None,
    }


def _peak_bytes(recording: Recording) -> int | None:
    """Of the sum over the processes, in which a page that they share counts for each."""
    sampled = [each for each in recording.processes if each.peak]
    tops = [max(zip(each.peak.values, each.peak.times, strict=True)) for each in sampled]
    sums = [
        sum(each.peak.at(time) for each in sampled if time <= each.peak.times[-1])
        for _, time in sorted(tops)[-_MOMENTS:]
    ]
    return round(max(sums)) if sums else None
