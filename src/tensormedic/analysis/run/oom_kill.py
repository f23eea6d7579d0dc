"""Finds the process that the kernel killed for lack of RAM."""

from tensormedic.recording.model import Process, Recording

# The count and the death are noticed by separate polls.
_COINCIDENCE_S = 3.0
_SIGKILL_STATUS = 137


def victim(recording: Recording) -> Process | None:
    """Returns the process that vanished as the count of kills rose. SIGKILL alone is no proof."""
    kills, ending = recording.oom_kills, recording.ending
    killed_last = ending.time if ending and ending.status == _SIGKILL_STATUS else recording.vanished
    largest = max((each.peak.values[-1] for each in recording.processes if each.peak), default=0)
    for time in reversed(kills.times[1:]):
        vanished = [
            process
            for index, process in enumerate(recording.processes)
            if (gone := process.gone or killed_last)
            and abs(gone - time) <= _COINCIDENCE_S
            and (index > 0 or killed_last)
            and not (process.probe and process.probe.exited)
            and process.peak
        ]
        # The kernel picks a large process; a small one that ends just then is a coincidence.
        suspects = [each for each in vanished if killed_last or each.peak.values[-1] >= largest / 2]
        if suspects:
            return max(suspects, key=lambda each: each.peak.values[-1])
    return None
