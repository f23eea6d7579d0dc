"""Finds what a recording has lost, since a leak may lie in the part that is gone."""

from tensormedic.analysis import timeline, trend, words
from tensormedic.analysis.leaks.search import ProcessGrowth
from tensormedic.analysis.timeline import Stretch
from tensormedic.recording.model import Recording


def doubt(recording: Recording, found: list[ProcessGrowth], main: ProcessGrowth | None) -> str:
    """Says why the recording cannot rule out a leak. It is empty if it can."""
    if recording.cut_files:
        return f"{min(recording.cut_files)} is cut short"
    if _has_lost_the_outside(recording):
        return "the view from outside ends before the job did"
    # Growth in one process is taken for loading only if no other was taking steps.
    is_loading = any("one-off" in cause.excuses for each in found for cause in each.causes)
    for each in found:
        lost_s = timeline.unseen_end_s(each.process)
        if lost_s and (is_loading or _may_hide_a_leak(each, main)):
            pid = each.process.pid
            return f"the last {words.duration(lost_s)} of process {pid} were seen from outside only"
    return ""


def _has_lost_the_outside(recording: Recording) -> bool:
    if recording.ending or recording.vanished or recording.is_attached:
        return False
    first = recording.processes[0].probe if recording.processes else None
    lag_s = recording.last_seen - recording.last_seen_outside
    is_late = lag_s > timeline.longest_silence_s(recording.last_seen - recording.started)
    return recording.has_page or is_late or bool(first and first.exited and lag_s > 0)


def _may_hide_a_leak(found: ProcessGrowth, main: ProcessGrowth | None) -> bool:
    """Returns whether the inside view could have mattered. A worker can well end without a word."""
    process, points = found.process, timeline.held_points(found.process)
    whole = Stretch(points[0][0], points[-1][0])
    if found is main and timeline.unseen_end_s(process) > whole.longest_epilogue_s:
        return True
    if found.causes or (process.probe and process.probe.pools):
        return True
    ends = [whole.end, *timeline.possible_loop_ends(whole)]
    return any(trend.find_growth([each for each in points if each[0] <= end]) for end in ends)
