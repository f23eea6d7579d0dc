"""Words a leak: what its rule says, with its share of the growth and the processes that have it."""

from dataclasses import replace

from tensormedic.analysis import timeline, word, words
from tensormedic.analysis.evidence import Wording
from tensormedic.analysis.finding import MEMORY_NAMES, Finding
from tensormedic.analysis.fixes import cures
from tensormedic.analysis.leaks.merge import Leak
from tensormedic.recording.model import Process, Recording

_WARM_UP = "memory rose in a few jumps, with no cause found, as it does in warm-up"
_ONE_OFF = "memory rose while data was loaded, or within one long call; that is no leak"
_END_UNKNOWN = "it ends with that loop or call, but how much it takes by then cannot be told ahead"
_WAIT = "if a longer run shows the same, it will be reported as a leak"


def finding(leak: Leak, told: Wording) -> Finding:
    per_minute = round(leak.bytes_per_s * words.MINUTE)
    return replace(word.finding(leak.cause, told), bytes_per_minute=per_minute)


def wording(leak: Leak, recording: Recording) -> Wording:
    cause, told = leak.cause, word.wording(leak.cause)
    if "warm-up" in cause.excuses:
        told = replace(told, title=_WARM_UP, fix=_WAIT)
    if "one-off" in cause.excuses:
        told = replace(told, title=_ONE_OFF, fix=None).plus(_END_UNKNOWN)
    if "too-slow" in cause.excuses and leak.forecast:
        told = told.plus(f"it is too slow to matter: {leak.forecast.limit_phrase()}")
    if len(recording.processes) > 1:
        told = told.plus(_which_processes(leak.processes))
    is_host = leak.memory == "host"
    # --max-ram watches only the host.
    can_restart = is_host and not cause.evidence.is_bounded
    if told.cure and cause.severity == "problem" and (can_restart or told.cure != cures.RESTART):
        told = replace(told, fix=f"{told.fix}\n{told.cure}")
    return told.plus(
        f"{'this is' if cause.id == 'unexplained-growth' else 'accounts for'} about "
        f"{max(5, 5 * round(20 * leak.share))}% of the growth{'' if is_host else ' on the GPU'}",
        *map(also_takes, leak.twins),
        growth_bytes=round(leak.grown_bytes),
        growth_bytes_per_minute=round(leak.bytes_per_s * words.MINUTE),
        share=round(leak.share, 2),
        pids=[each.pid for each in leak.processes],
        memory=leak.memory,
    )


def also_takes(twin: Leak) -> str:
    return f"it also takes {words.rate(twin.bytes_per_s)} of {MEMORY_NAMES[twin.memory]} memory"


def _which_processes(processes: list[Process]) -> str:
    pids = ", ".join(str(each.pid) for each in processes[:8])
    if len(processes) > 1:
        return f"in each of {len(processes)} processes ({pids})"
    trains = timeline.stepping(processes[0].probe) is not None
    role = "the one that trains" if trains else "which takes no training steps"
    return f"in process {pids}, {role}"
