"""The kernel killed the process for lack of RAM, and there is evidence of that.

Under `run`, a kill that follows a leak is the report's `ending` instead.

    Out of memory: Killed process 4242 (python3) total-vm:97340112kB, ...

Fix: load data in batches, and shrink shuffle buffers, caches and worker counts. GPU settings do
not help.

Facts: `pid`, `rss_bytes`, `virt_bytes`, `limit_bytes`.
"""

from tensormedic.analysis import hearings, words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.logs import kills, tracebacks
from tensormedic.analysis.logs.log import Log
from tensormedic.recording.model import Process, Recording

ID = "host-oom-kill"

# The count and the death are noticed by separate polls.
_COINCIDENCE_S = 3.0
_SIGKILL_STATUS = 137


def victim(recording: Recording) -> Process | None:
    """SIGKILL alone proves nothing: the kernel's count of kills must rise as a process vanishes."""
    kills, ending = recording.oom_kills, recording.ending
    killed_last = ending.time if ending and ending.status == _SIGKILL_STATUS else recording.vanished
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
        largest = max(
            (each.peak.values[-1] for each in recording.processes if each.peak), default=0
        )
        # The kernel picks a large process; a small one that ends just then is a coincidence.
        suspects = [each for each in vanished if killed_last or each.peak.values[-1] >= largest / 2]
        if suspects:
            return max(suspects, key=lambda each: each.peak.values[-1])
    return None


def finding(recording: Recording, process: Process) -> Finding:
    peak = round(max(process.peak.values))
    found = Finding(
        ID,
        "problem",
        "the kernel killed the job for lack of RAM, and it had shown no steady growth",
        facts={"pid": process.pid, "rss_bytes": peak},
        evidence=[
            f"the kernel's count of out-of-memory kills rose as process {process.pid} died",
            f"the most that it was seen to hold is {words.size(peak)}; a last allocation can fall "
            "between samples",
        ],
        fix="it needs more at once than there is: load data in batches, keep images as uint8, "
        "shrink shuffle buffers and worker counts, or raise the job's memory limit",
    )
    if recording.limit is not None:
        found.facts["limit_bytes"] = recording.limit.bytes
    return found


@hearings.LOG.rule(order=100)
def check_log(log: Log) -> Finding | None:
    kill = kills.confirmed(log)
    if kill is None:
        return None
    who = f"process {kill.pid}{f' ({kill.name})' if kill.name else ''}" if kill.pid else "the job"
    held = f", when it held {words.size(kill.resident_bytes)}" if kill.resident_bytes else ""
    known = {"pid": kill.pid, "rss_bytes": kill.resident_bytes, "virt_bytes": kill.virtual_bytes}
    return Finding(
        ID,
        "problem",
        f"{who} was killed for lack of RAM{held}",
        facts={name: value for name, value in known.items() if value},
        evidence=[log.quote(kill.line), "this is host RAM, so GPU settings do not help"],
        fix=fix(
            "load data in batches, and shrink shuffle buffers, caches and worker counts. To "
            "tell a leak from a job that needs this much, run:",
            [tracebacks.run_command(log)],
        ),
    )
