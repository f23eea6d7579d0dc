"""Detects growth in shared memory that the job has made, and that none of its processes holds."""

from dataclasses import dataclass

from tensormedic.analysis import timeline, trend
from tensormedic.analysis.source.files import Sources
from tensormedic.analysis.timeline import Stretch
from tensormedic.analysis.trend import Growth
from tensormedic.recording.model import Process, Recording, SharedMemory


@dataclass(frozen=True)
class SharedGrowth:
    growth: Growth
    shared: SharedMemory
    sources: Sources


def find(
    recording: Recording, process: Process, stretch: Stretch, died: bool
) -> SharedGrowth | None:
    """Judges it at the moments of a process's readings, since it is recorded only as it changes."""
    shared = recording.shared
    times = [t for t, _ in timeline.held_points(process) if stretch.start <= t <= stretch.end]
    # A job that tidies up does so as it ends, which is too late for a longer run.
    last = [each for each in times if each >= stretch.end - stretch.longest_epilogue_s]
    end = max(last, key=lambda time: (shared.apart.at(time), time), default=stretch.start)
    apart, made = (
        trend.find_growth([(time, each.at(time)) for time in times if time <= end], sudden=died)
        for each in (shared.apart, shared.made)
    )
    # Segments that a process lets go of one by one add only to the first.
    if apart is None or made is None or apart.last_half_bytes < trend.SURE_GROWTH:
        return None
    return SharedGrowth(apart, shared, Sources(recording.sources))
