"""The process died with no traceback. Lack of RAM is likely, and not shown.

It is not reported where the log gives another reason, such as a time limit.

    Epoch 55/100
    Killed

Fix: confirm it with `dmesg -T`, `sacct` or `kubectl describe pod`, or run again under
`tensormedic run`.

Facts: `pid`, `notebook_kernel`.
"""

from tensormedic.analysis import hearings
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.logs import kills, tracebacks
from tensormedic.analysis.logs.log import Log

ID = "killed-unconfirmed"
KERNEL_FACT = "notebook_kernel"

# The shell's word, in the languages that glibc has it in most often.
_KILLED = (
    "(?:Killed(?:: 9)?|Getötet|Processus arrêté|Terminado \\(killed\\)|Ucciso|Morto|Unicestwiony"
    "|Убито|Вбито|已杀死|強制終了|죽었음)"
)
_BY_THE_SHELL = (
    rf"(?:\d{{2,8}}|\[\d+\]\+?) (?:{_KILLED}|killed) (?:\w+=\S+ "
    r")*\S*(?:python|\.py|\.sh)|zsh: killed "
)
_BY_STATUS = (
    r"(?i:exit(?:ed)?(?: with)?(?: exit)? ?(?:code|status)?[:=]? ?\(?(?:137|-9)\b(?![.,]\d))"
    r"|(?:interrupted|[Tt]erminated|[Kk]illed) (?:by|with) signal "
    r"9\b|Signals\.SIGKILL|SIGKILL\(-9\)"
    r"|task \d+: Killed|[Ee]xitCode.?: 137\b"
)
_KERNEL = (
    r"KernelRestarter: restarting kernel|[Kk]ernel .{0,120}?appears to have died|The Kernel crashed"
    r"|DeadKernelError|session crashed (?:after using all|for an unknown)"
    r"|notebook tried to allocate more memory than is available"
)
_OTHER_REASON = (
    r"DUE TO (?:TIME LIMIT|PREEMPTION|NODE FAILURE)|\*\*\* (?:JOB|STEP) \S+ ON "
    r"\S+ CANCELLED|[Ll]iveness probe|kill -(?:9|KILL) "
)


@hearings.LOG.rule(order=120)
def check_log(log: Log) -> Finding | None:
    line = log.find(_BY_THE_SHELL) or log.find_line(_KILLED) or log.find(_BY_STATUS)
    # A progress bar leaves no line break before the shell's word.
    line = line or log.find(rf"(?:\d|it/s\]|s/it\]) ?{_KILLED} ?(?:$|\(?\S+\)? ?\S*[$#] )")
    line = line or log.find(rf"[\d\]]{_KILLED} ")
    kernel = None if line else log.find(_KERNEL)
    shown = line or kernel
    if (
        shown is None
        or log.find(_OTHER_REASON)
        or (kernel and log.find(r": F \S+\.(?:cc|h):\d+\]"))
    ):
        return None
    found = Finding(
        ID,
        "problem",
        f"the {'notebook kernel died' if kernel else 'process was killed'} with no traceback; "
        "lack of RAM is likely, but this log does not show it",
        evidence=[log.quote(shown)],
        fix=fix(
            "confirm it with dmesg -T, sacct or kubectl describe pod. Or run the code as a "
            "script under this, which records the kernel's evidence and finds what grows:",
            [tracebacks.run_command(log)],
        ),
    )
    pid = kills.shell_pid(log)
    found.facts = {KERNEL_FACT: bool(kernel), **({"pid": pid} if pid else {})}
    return found
