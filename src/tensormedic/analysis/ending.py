"""How the run ended, and whether memory was the reason."""

from dataclasses import dataclass

from tensormedic.analysis import outlook
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.rules import host_alloc_failed, host_oom_kill, oom_details_missing
from tensormedic.recording.model import Process, Recording


@dataclass(frozen=True)
class Fate:
    sentence: str | None = None
    out_of_memory: Finding | None = None
    victim: Process | None = None


def fate(recording: Recording) -> Fate:
    victim, ending = host_oom_kill.victim(recording), recording.ending
    if victim is not None:
        at_limit = f" at {outlook.limit_name(recording.limit)}" if recording.limit else ""
        sentence = f"the kernel killed process {victim.pid} for lack of memory{at_limit}"
        return Fate(sentence, host_oom_kill.finding(recording, victim), victim)
    if ending is None:
        return Fate(
            "no end was recorded: the job is still running, or tensormedic was killed before it "
            "could see how the job ended"
        )
    if ending.status == 0:
        return Fate()
    # Only the last traceback is the one that ended the program.
    last_words = recording.stderr_tail.rpartition("Traceback (most recent call last)")[2]
    refusal = host_alloc_failed.check(last_words) or oom_details_missing.check(last_words)
    if refusal is not None:
        return Fate(refusal.title, refusal)
    if ending.signal == "SIGKILL":
        reason = (
            "the kernel counted no out-of-memory kill, so a person, a scheduler or a "
            "watchdog sent it"
            if len(recording.oom_kills) == 1
            else "there is no evidence of whether memory was the reason"
        )
        return Fate(f"the program was killed by SIGKILL; {reason}")
    if ending.signal:
        return Fate(f"the program was ended by {ending.signal}")
    return Fate(f"the program exited with status {ending.status}")
