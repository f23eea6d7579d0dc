"""What the kernel, a scheduler or a container runtime said as it killed a job."""

import re
from dataclasses import dataclass

from tensormedic.analysis import figures
from tensormedic.analysis.logs.log import Log

PHRASES = (
    "Killed process", "Kill process", "out of memory", "CONSTRAINT_MEMCG", "result of limit",
    "oom-kill", "oom_kill", "OUT_OF_ME", "memory limit", "TERM_MEMLIMIT", "job killed",
    "OOMKilled", "OOM killer", "systemd-oomd", "memory: usage", "--mem", "Memory Efficiency",
    "Memory Utilized", "MaxRSS", "ReqMem", '"Memory":', "limits:", 'limits":',
)  # fmt: skip

_KIB = 1024
_KERNEL = (
    r"(?:Killed process|[Oo]ut of memory: Kill process) (\d{1,8})(?:, UID \d+,)? \(([^)]{1,32})\)"
    r"(?:(?:, UID \d+,)? total- ?vm:(\d{1,15})kB, anon- ?rss:(\d{1,15})kB)?"
)
_BY_A_LIMIT = (
    r"Memory cgroup out of memory|CONSTRAINT_MEMCG|killed as a result of limit of"
    r"|Detected \d+ oom[-_]kill "
    r"event|(?<=[ |=])OUT_OF_ME(?:MORY|\+)(?!:)"
    r"|[Ee]xceeded (?:job |step )?memory limit|task \d+: Out Of Memory|TERM_MEMLIMIT|job "
    r"killed: p?mem "
)
_CONTAINER = r'[Rr]eason"?: "?OOMKilled|\d/\d OOMKilled|OOMKilled"?[:=] ?true'
_BY_THE_SYSTEM = r"oom-kill:constraint=|killed by the OOM killer|systemd-oomd.{0,80}?[Kk]illed"
_SHELL = r"(?:line \d+: |\[\d+\] )(\d{1,8}) (?:Killed|killed) "
_SLURM_SIZE = r"\d{1,12}(?:[.,]\d{1,3})?[KMGT]"


@dataclass
class Kill:
    line: re.Match[str]
    limit_line: re.Match[str] | None  # shows that a job's own limit was met
    pid: int | None = None
    name: str | None = None
    virtual_bytes: int | None = None
    resident_bytes: int | None = None
    limit_bytes: int | None = None


def shell_pid(log: Log) -> int | None:
    found = log.find(_SHELL)
    return int(found[1]) if found else None


def confirmed(log: Log) -> Kill | None:
    victims = log.find_all(_KERNEL)
    victims.sort(key=lambda each: ("python" not in each[2], each[3] is None))
    limited, container = log.find(_BY_A_LIMIT), log.find(_CONTAINER)
    line = victims[0] if victims else limited or container or log.find(_BY_THE_SYSTEM)
    if line is None:
        return None
    kill = Kill(line, limited, shell_pid(log))
    _read_slurm(log, kill)
    if container is not None and (size := _container_limit(log, container)):
        kill.limit_line, kill.limit_bytes = limited or container, size
    cgroup = log.find(r"memory: usage \d+kB, limit (\d{1,12})kB")
    if cgroup is not None:
        kill.limit_bytes = int(cgroup[1]) * _KIB
    if victims:
        kill.pid, kill.name = int(line[1]), line[2]
        if line[3]:
            kill.virtual_bytes, kill.resident_bytes = int(line[3]) * _KIB, int(line[4]) * _KIB
    return kill


def _read_slurm(log: Log, kill: Kill) -> None:
    over = log.find(r"exceeded memory limit \((\d{1,15}) > (\d{1,15})\)")
    if over is not None:
        kill.resident_bytes, kill.limit_bytes = int(over[1]) * _KIB, int(over[2]) * _KIB
        return
    asked = rf"--mem[= ]({_SLURM_SIZE})", rf"Memory Efficiency: \S+ of ({figures.SIZE})"
    kill.limit_bytes = figures.size_at(log.text, *asked)
    kill.resident_bytes = figures.size_at(log.text, rf"Memory Utilized: ({figures.SIZE})")
    if "ReqMem" not in log.text and "MaxRSS" not in log.text:
        return
    # sacct leaves cells empty, so its columns are told by their forms: MaxRSS is in K.
    ends = [each.end() for each in log.find_all("OUT_OF_ME")]
    rows = log.text[max(0, ends[0] - 100) : ends[-1] + 100][:4000] if ends else ""
    rows = rows or log.text[log.text.rfind("MaxRSS") :][:2000]
    sizes = re.findall(rf"(?<![^ |])({_SLURM_SIZE})([nc]?)(?=[ |])", rows + " ")
    used = [figures.to_bytes(size) for size, per in sizes if not per and re.search(r"K|[.,]", size)]
    whole = [size for size, per in sizes if per != "c" and not re.search(r"K|[.,]", size)]
    if "MaxRSS" in log.text:
        kill.resident_bytes = max(used, default=kill.resident_bytes)
    if "ReqMem" in log.text and whole:
        kill.limit_bytes = figures.to_bytes(whole[0])


def _container_limit(log: Log, killed: re.Match[str]) -> int | None:
    """Returns a container's limit. `describe` puts it after the state, and YAML before."""
    docker = log.find(r'"Memory": ([1-9]\d{0,15}),')
    if docker is not None:
        return int(docker[1])
    limits = log.find_all(
        r'[Ll]imits"?: (?:(?![Rr]equests).){0,200}?memory"?: '
        r'"?(\d{1,15}(?:\.\d+)?)([kKMGT]?)(i?)["\s]'
    )
    following = [each for each in limits if each.start() > killed.start()]
    if killed[0].startswith("Reason"):
        limits = [e for e in following[:1] if "Image:" not in log.text[killed.end() : e.start()]]
    sizes = [
        round(float(each[1]) * (1024 if each[3] else 1000) ** " KMGT".index(each[2].upper() or " "))
        for each in limits
    ]
    return max(sizes, default=None)
