"""Tries the candidates for a job's patch, each in a run of its own, until one is proven."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import psutil

from tensormedic._errors import UserError
from tensormedic.analysis.finding import Report, file_name
from tensormedic.analysis.patches import choice
from tensormedic.analysis.patches.choice import Candidate
from tensormedic.analysis.run import proof, same_work
from tensormedic.analysis.run.diagnose import diagnose
from tensormedic.recording.model import Recording
from tensormedic.recording.reader import Reader
from tensormedic.runtime.store.redact import MASK
from tensormedic.supervisor import rerun

MOST_RUNS = 4
_FIRST_LOOK_S = 20.0
# A patched job may start more slowly, and must be seen well past where the trouble showed.
_MARGIN, _MARGIN_S = 1.5, 10.0
# A job that died while loading has all of its first steps still to come.
_LEAST_FOR_A_PEAK_S = 90.0
_SILENT_S = 45.0  # a running job writes to its recording more often than this
_BELOW_THE_KERNEL = 0.95


@dataclass(frozen=True)
class Attempt:
    candidate: Candidate
    outcome: proof.Outcome
    told: str
    after: Report


def check_can_run(recordings: list[Recording], is_copy: bool) -> None:
    recording = recordings[0]
    is_unended = recording.ending is None and recording.vanished is None
    if len(recordings) > 1:
        why = "it is a job of several workers"
    elif recording.is_attached or recording.command in (["record"], ["assert_no_leak"]):
        why = "it was not started by `tensormedic run`"
    elif any(MASK in each for each in recording.command):
        why = "a secret in its command was not recorded"
    elif is_copy:
        why = f"it ran in {recording.directory or 'another folder'}, and the files here are copies"
    elif recording.directory and not os.path.isdir(recording.directory):
        why = f"it was started in {recording.directory}, which is not there"
    elif is_unended and time.time() - recording.last_seen < _SILENT_S:
        why = "it seems to be running still"
    else:
        return
    other_way = "apply the patch, record the job again, and use `tensormedic compare`"
    raise UserError(f"--prove cannot run this job again: {why}", other_way)


def seconds_to_run(recording: Recording, report: Report) -> float:
    """Returns a little more than the trouble took to show, or the whole job if that is not much."""
    length_s, shown_s = recording.last_seen - recording.started, _FIRST_LOOK_S
    if report.verdict != "leak" and not report.figures.overfills:
        return max(_LEAST_FOR_A_PEAK_S, _MARGIN * length_s + _MARGIN_S)
    causes = {each.id for each in report.findings if each.severity == "problem"}
    while shown_s < length_s:
        early = diagnose([Reader(recording.folder, first_s=shown_s).refresh()])
        if causes <= {each.id for each in early.findings if each.severity == "problem"}:
            break
        shown_s *= 2
    # To reach the end also shows that the last lines still run.
    ends_soon = report.figures.exit_status == 0 and length_s <= 3 * shown_s
    return _MARGIN * (length_s if ends_soon else min(shown_s, length_s)) + _MARGIN_S


def attempts(
    recording: Recording,
    before: Report,
    allow_unsafe: bool,
    seconds: float,
    folder: str,
    announce: Callable[[Candidate], None],
) -> Iterator[Attempt]:
    """Yields each attempt as it ends. One that leaves some trouble gets that one's patch on top."""
    waiting, cap_bytes = choice.candidates(before, recording.sources, allow_unsafe), _cap(recording)
    for number in range(MOST_RUNS):
        if not waiting:
            return
        candidate = waiting.pop(0)
        announce(candidate)
        ran = rerun.run(
            recording, candidate.texts, os.path.join(folder, str(number)), cap_bytes, seconds
        )
        after = diagnose([ran.recording])
        outcome, told = proof.judge(before, after, cap_bytes)
        if outcome == "crashed":
            told += "".join(f": {each}" for each in ran.recording.stderr.strip().splitlines()[-1:])
        elif ran.unloaded and (outcome == "proven" or after.verdict != "out-of-memory"):
            outcome = "inconclusive"
            told = f"the job did not load the patched {file_name(ran.unloaded[0])}"
        elif outcome == "proven" and before.verdict == "leak":
            first_s = (seconds - _MARGIN_S) / _MARGIN
            if loop := same_work.missed_loop(recording, first_s, candidate.texts, ran.seen):
                outcome = "inconclusive"
                told = (
                    f"the job was never seen in the loop at {loop}, where it had grown. If it "
                    "skips work when it finds an earlier run's files, move those away"
                )
        yield Attempt(candidate, outcome, told, after)
        if outcome == "proven":
            return
        further = map(candidate.then, choice.candidates(after, ran.recording.sources, allow_unsafe))
        if outcome == "partly":
            waiting[:0] = further
        elif after.verdict == "out-of-memory":  # a peak that is cut off cannot show that it fell
            waiting += further


def _cap(recording: Recording) -> int:
    """Returns the limit that the job had. A kernel's own is not left to the kernel to enforce."""
    limit = recording.limit
    if limit is not None and limit.source == "max-ram":
        return limit.bytes
    return round(_BELOW_THE_KERNEL * (limit.bytes if limit else psutil.virtual_memory().total))
