"""The process died with no traceback. Lack of RAM is likely, and not shown.

It is not reported where the log gives another reason, such as a time limit.

    Epoch 55/100
    Killed

Fix: confirm it with `dmesg -T`, `sacct` or `kubectl describe pod`, or run again under
`tensormedic run`.

Facts: `pid`, `notebook_kernel`.
"""

import re

from tensormedic.analysis.evidence import Notice, fix
from tensormedic.analysis.logs import kills, tracebacks
from tensormedic.analysis.logs.log import Log

# The shell's word, in the languages that glibc has it in most often.
_WORDS = (
    "Killed: 9", "Killed", "Getötet", "Processus arrêté", "Terminado (killed)", "Ucciso", "Morto",
    "Unicestwiony", "Убито", "Вбито", "已杀死", "強制終了", "죽었음",
)  # fmt: skip
_KILLED = f"(?:{'|'.join(map(re.escape, _WORDS))})"
PHRASES = (
    *_WORDS, "exit", "signal 9", "SIGKILL", "restarting kernel", "have died", " crashed",
    "DeadKernel", "allocate more memory", "DUE TO", "CANCELLED", "liveness probe", "kill -",
    ": F ",
)  # fmt: skip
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


def _kill_line(log: Log) -> re.Match[str] | None:
    line = log.find(_BY_THE_SHELL) or log.find_line(_KILLED) or log.find(_BY_STATUS)
    # A progress bar leaves no line break before the shell's word.
    line = line or log.find(rf"(?:\d|it/s\]|s/it\]) ?{_KILLED} ?(?:$|\(?\S+\)? ?\S*[$#] )")
    return line or log.find(rf"[\d\]]{_KILLED} ")


def check_log(log: Log) -> Notice | None:
    return _notice(log, _kill_line(log), is_kernel=False)


def check_kernel(log: Log) -> Notice | None:
    is_explained = _kill_line(log) or log.find(r": F \S+\.(?:cc|h):\d+\]")
    return None if is_explained else _notice(log, log.find(_KERNEL), is_kernel=True)


def _notice(log: Log, line: re.Match[str] | None, is_kernel: bool) -> Notice | None:
    if line is None or log.find(_OTHER_REASON):
        return None
    pid = kills.shell_pid(log)
    return Notice(
        f"the {'notebook kernel died' if is_kernel else 'process was killed'} with no traceback; "
        "lack of RAM is likely, but this log does not show it",
        {"notebook_kernel": is_kernel, **({"pid": pid} if pid else {})},
        [log.quote(line)],
        fix(
            "confirm it with dmesg -T, sacct or kubectl describe pod. Or run the code as a "
            "script under this, which records the kernel's evidence and finds what grows:",
            [tracebacks.run_command(log)],
        ),
    )
