"""How the run ended, and whether memory was the reason."""

from dataclasses import dataclass, replace

from tensormedic.analysis.finding import Finding
from tensormedic.analysis.leaks import forecast
from tensormedic.analysis.logs.log import Log
from tensormedic.analysis.oom import crash, oom_causes
from tensormedic.analysis.oom.crash import Crash
from tensormedic.analysis.rules.gpu import cuda_handle_failed, growth_differs
from tensormedic.analysis.rules.host import host_alloc_failed, host_oom_kill, max_ram_reached
from tensormedic.analysis.rules.install import cuda_library_missing, cuda_version_mismatch
from tensormedic.analysis.rules.oom import graph_too_large
from tensormedic.analysis.run import attempts
from tensormedic.logfile.tidy import tidy
from tensormedic.recording.model import Process, Recording

_LAST_OUTPUT = 32 * 1024


@dataclass(frozen=True)
class RunEnd:
    sentence: str | None = None
    out_of_memory: Finding | None = None
    victim: Process | None = None
    crash: Crash | None = None  # it may have been survived

    @property
    def ran_out(self) -> bool:
        return self.out_of_memory is not None or (self.crash is not None and self.crash.is_fatal)


def fate(recording: Recording) -> RunEnd:
    if recording.stops:
        stop = recording.stops[-1]
        living = [each for each in recording.processes if each.held and each.gone is None]
        largest = max(living, key=lambda each: each.held.values[-1], default=None)
        return RunEnd(attempts.sentence(recording, stop), max_ram_reached.finding(stop), largest)
    found, failed = _apart_from_the_allocator(recording), crash.find(recording)
    if failed is not None and failed.is_fatal and found.victim is None:
        return RunEnd(oom_causes.sentence(failed), crash=failed)
    return replace(found, crash=failed)


def _apart_from_the_allocator(recording: Recording) -> RunEnd:
    victim, ending = host_oom_kill.victim(recording), recording.ending
    if victim is not None:
        at_limit = f" at {forecast.limit_name(recording.limit)}" if recording.limit else ""
        sentence = f"the kernel killed process {victim.pid} for lack of memory{at_limit}"
        return RunEnd(sentence, host_oom_kill.finding(recording, victim), victim)
    if ending is None and recording.vanished is not None:
        return RunEnd(_vanishing(recording))
    if ending is None:
        return RunEnd(
            "no end was recorded: the job is still running, or tensormedic was killed before it "
            "could see how the job ended"
        )
    if ending.status == 0:
        return RunEnd()
    refusal = host_alloc_failed.check(crash.last_words(recording))
    refusal = refusal or oom_causes.no_room_to_start(recording)
    if refusal is not None:
        return RunEnd(f"the program died: {refusal.title}", refusal)
    if recording.raised:
        return RunEnd(f"the recorded code was ended by {recording.raised}")
    if ending.signal == "SIGKILL":
        reason = (
            "the kernel counted no out-of-memory kill, so a person, a scheduler or a "
            "watchdog sent it"
            if len(recording.oom_kills) == 1
            else "there is no evidence of whether memory was the reason"
        )
        return RunEnd(f"the program was killed by SIGKILL; {reason}")
    if ending.signal:
        return RunEnd(f"the program was ended by {ending.signal}")
    return RunEnd(f"the program exited with status {ending.status}")


def _vanishing(recording: Recording) -> str:
    """Only a parent learns an exit status."""
    what = "the process ended" if recording.is_attached else "the process died in the recorded code"
    if len(recording.oom_kills) == 1:
        return f"{what}; Linux counted no out-of-memory kill"
    return f"{what}; there is no evidence of whether memory was the reason"


def faults_of_setup(recording: Recording) -> list[Finding]:
    """Errors that look like a lack of memory, read from stderr as `explain` would."""
    if recording.ending is None or recording.ending.status == 0 or recording.stops:
        return []
    log = Log(tidy(recording.stderr[-_LAST_OUTPUT:]))
    checks = (
        cuda_version_mismatch.check_log,
        cuda_library_missing.check_log,
        cuda_handle_failed.check_log,
        growth_differs.check_log,
        graph_too_large.check_log,
    )
    return list(filter(None, (check(log) for check in checks)))[:1]
