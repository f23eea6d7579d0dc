"""Picks the attempt to diagnose, where `--max-ram` has stopped and restarted a job."""

import math
from dataclasses import replace

from tensormedic.analysis import words
from tensormedic.recording.model import Process, Recording, Stop


def to_diagnose(recording: Recording) -> Recording:
    """Returns the last attempt that was stopped, up to its stop, or a later one that failed."""
    starts = [recording.started, *recording.restarts]
    stop = recording.stops[-1] if recording.stops else None
    if stop is None or (stop.time < starts[-1] and recording.has_failed):
        last = [each for each in recording.processes if each.started >= starts[-1]]
        return replace(recording, processes=last, stops=[]) if stop else recording
    start = max(each for each in starts if each <= stop.time)
    within = [each for each in recording.processes if start <= each.started <= stop.time]
    end = min((each for each in starts if each > stop.time), default=math.inf)
    peaks = [each for each in recording.peaks if start <= each.time < end]
    return replace(recording, processes=[_until(each, stop.time) for each in within], peaks=peaks)


def _until(process: Process, time: float) -> Process:
    probe = process.probe and replace(process.probe, exited=min(time, process.probe.exited or time))
    gone = process.gone if process.gone is not None and process.gone < time else None
    return replace(process, held=process.held.until(time), probe=probe, gone=gone)


def sentence(recording: Recording, stop: Stop) -> str:
    restarts = len(recording.restarts)
    at = f"at {words.size(stop.bytes)} of the {words.size(stop.cap_bytes)} that --max-ram allows"
    if not restarts:
        return f"the job was stopped {at}; {_how(stop)}"
    again = f"the job was stopped {at}, and restarted {words.counted(restarts, 'time')}"
    if stop.time < recording.restarts[-1]:
        return f"{again}; " + ("it then finished" if recording.ending else "no end was recorded")
    if recording.gave_up:
        useless = "the last restart saved nothing new to resume from"
        return f"{again}; {useless}, so it was not tried again"
    return f"{again}; it was stopped again, and has not finished"


def _how(stop: Stop) -> str:
    return {
        "": "it ended when asked",
        "grace": "it did not end within the grace period, and was killed",
        "ceiling": "it went on growing when asked to end, and was killed",
    }[stop.killed_for]
