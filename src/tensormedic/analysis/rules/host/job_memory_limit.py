"""The kill came from the limit of a job or a container, not from the machine's.

    slurmstepd: error: Detected 1 oom-kill event(s) in StepId=42.batch cgroup.

Fix: raise `--mem` or the container's limit if use is steady.

Facts: `limit_bytes`.
"""

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.logs import kills
from tensormedic.analysis.logs.log import Log

PHRASES = ("slurm", "sacct", "srun", *kills.PHRASES)


def check_log(log: Log) -> Notice | None:
    kill = kills.confirmed(log)
    if kill is None or kill.limit_line is None:
        return None
    size = f" of {words.size(kill.limit_bytes)}" if kill.limit_bytes else ""
    line = log.quote(kill.limit_line)
    limit = "--mem" if log.find("(?i)slurm|sacct|srun") else "the limit"
    return Notice(
        f"it was the job's own memory limit{size} that ran out, so free RAM on the machine is "
        "no help",
        {"limit_bytes": kill.limit_bytes} if kill.limit_bytes else {},
        [line] if line != log.quote(kill.line) else [],
        f"if its use is steady, raise {limit}. If it grows, a higher limit only delays the kill",
    )
