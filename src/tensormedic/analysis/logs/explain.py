"""Takes a pasted log through the stages, and makes one report."""

import re
from dataclasses import replace

from tensormedic.analysis import classify, rules, word
from tensormedic.analysis.classify import Cause
from tensormedic.analysis.evidence import Notice, fix
from tensormedic.analysis.finding import Report, in_order
from tensormedic.analysis.logs import starts, tracebacks
from tensormedic.analysis.logs.log import Log
from tensormedic.analysis.oom import failure, failure_causes
from tensormedic.analysis.rule_set import guarded, module_of, noting_faults
from tensormedic.logfile import Pasted

_UNDECIDED = ("pool-exhausted", "oom-details-missing", "many-small-chunks")
_ASIDES = ("harmless-noise", "known-leak")
_ERROR = re.compile(r"(?:ResourceExhausted|Internal)Error\b")
_FAILURE_WORDS = (
    r"OOM when allocating|failed to allocate memory|Out of memory while|Dst tensor is not"
)
_FAILURE_LINE = (
    r"(?:Allocator \(\w+\) r|R)an out of memory trying to allocate \S+(?: "
    rf"\(rounded|\. Current|\. See)|{_FAILURE_WORDS}"
)


def phrases() -> set[str]:
    """Returns the phrases around which a long log must be kept, as each rule declares them."""
    found = set(failure.PHRASES)
    with noting_faults():  # `explain` meets the same fault, and reports it
        for rule in rules.LOG_CAUSES.rules + rules.BARE_FAILURE.rules + rules.LOG.rules:
            with guarded(rule):
                found.update(module_of(rule).PHRASES)
    return found


def explain(pasted: Pasted) -> Report:
    log = Log(pasted)
    with noting_faults() as faults:
        causes = _causes(log)
        findings = in_order(list(map(word.finding, causes)))
    runs = len(starts.count(log).runs)
    summary = "no sign in this log that TensorFlow lacked memory"
    report = Report("nothing-found", summary, facts={"runs": runs}, findings=findings)
    report.not_measured = [*pasted.gaps, *faults.values()]
    if first := next((each for each in findings if each.id not in _ASIDES), None):
        ran_out = any(e.evidence.rule.out_of_memory and e.severity == "problem" for e in causes)
        mildest = "harmless" if first.severity == "normal" else first.severity
        report.verdict, report.summary = "out-of-memory" if ran_out else mildest, first.title
    if runs > 1:
        told = f"this log holds {runs} runs, one after another; each initialised CUDA once"
        report.details["runs"] = told
    return report


def _causes(log: Log) -> list[Cause[Notice]]:
    """Returns one cause for each id. Of two with the same id, the later has the figures."""
    before, after = (map(classify.alone, each.run(log)) for each in (rules.LOG_CAUSES, rules.LOG))
    by_id: dict[str, Cause[Notice]] = {}
    for cause in [*before, *_failed_allocation(log), *after]:
        location = cause.evidence.location or by_id.get(cause.id, cause).evidence.location
        by_id[cause.id] = replace(cause, evidence=replace(cause.evidence, location=location))
    return classify.in_a_log(list(by_id.values()))


def _failed_allocation(log: Log) -> list[Cause[Notice]]:
    if log.failure is None:
        bare = rules.BARE_FAILURE.first(log)
        return [classify.alone(bare)] if bare else []
    line, error = log.find(_FAILURE_LINE), _ERROR.search(log.text)
    raised = error and log.find(_FAILURE_WORDS, error.start())
    # 1.x raises from inside its own except block, and the user's frames come the second time.
    errors = filter(None, [raised, *log.find_all(_FAILURE_WORDS)[-1:]])
    location = next(filter(None, (tracebacks.location(log, e.start()) for e in errors)), None)
    causes: list[Cause[Notice]] = []
    for cause in failure_causes.find(log.failure):
        notice = cause.evidence
        if not causes:
            quoted = [log.quote(line)] if line else []
            notice = replace(notice, location=location, notes=quoted + notice.notes)
        if notice.fix and cause.id in _UNDECIDED:
            decide = "To tell a step that is too large from a leak that filled the pool, run:"
            notice = replace(notice, fix=fix(notice.fix, decide, [tracebacks.run_command(log)]))
        causes.append(replace(cause, evidence=notice))
    return causes
