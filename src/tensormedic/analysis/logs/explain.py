"""From a pasted log to one report."""

import re

from tensormedic.analysis import hearings
from tensormedic.analysis.finding import Finding, Report, fix, in_order
from tensormedic.analysis.logs import starts, tracebacks
from tensormedic.analysis.logs.log import Log
from tensormedic.analysis.oom import failure_findings
from tensormedic.analysis.rules.gpu import (
    cuda_handle_failed,
    gpu_held_by_other_process,
    gpu_preallocated,
    growth_differs,
    growth_set_too_late,
)
from tensormedic.analysis.rules.host import (
    host_alloc_failed,
    host_oom_kill,
    job_memory_limit,
    killed_unconfirmed,
    virtual_not_resident,
)
from tensormedic.analysis.rules.install import (
    cuda_library_missing,
    cuda_version_mismatch,
    harmless_noise,
    package_conflict,
)
from tensormedic.analysis.rules.leaks import known_leak
from tensormedic.analysis.rules.oom import (
    attention_quadratic,
    dataset_copied_to_gpu,
    graph_too_large,
    huge_weight_matrix,
    many_small_chunks,
    oom_details_missing,
    pool_exhausted,
    xla_oom,
)
from tensormedic.logfile import Pasted

_UNDECIDED = (pool_exhausted.ID, oom_details_missing.ID, many_small_chunks.ID)
_ERROR = re.compile(r"(?:ResourceExhausted|Internal)Error\b")
_FAILURE_WORDS = (
    r"OOM when allocating|failed to allocate memory|Out of memory while|Dst tensor is not"
)
_FAILURE_LINE = (
    r"(?:Allocator \(\w+\) r|R)an out of memory trying to allocate \S+(?: "
    rf"\(rounded|\. Current|\. See)|{_FAILURE_WORDS}"
)


def _failed_allocation(log: Log) -> list[Finding]:
    if log.failure is None:
        return list(filter(None, [xla_oom.check_log(log) or oom_details_missing.check_log(log)]))
    found = failure_findings.explain_failure(log.failure)
    line = log.find(_FAILURE_LINE)
    if line is not None:
        found[0].evidence.insert(0, log.quote(line))
    error = _ERROR.search(log.text)
    raised = error and log.find(_FAILURE_WORDS, error.start())
    # 1.x raises from inside its own except block, and the user's frames come the second time.
    errors = [raised] if raised else []
    errors += log.find_all(_FAILURE_WORDS)[-1:]
    found[0].location = next(
        filter(None, (tracebacks.location(log, e.start()) for e in errors)), None
    )
    for finding in found:
        if finding.fix and finding.id in _UNDECIDED:
            finding.fix = fix(
                finding.fix,
                "To tell a step that is too large from a leak that filled the pool, run:",
                [tracebacks.run_command(log)],
            )
    return found


_CAUSES_OF_FAILURE = {
    cuda_version_mismatch.ID,
    cuda_library_missing.ID,
    gpu_held_by_other_process.ID,
    growth_set_too_late.ID,
    growth_differs.ID,
    graph_too_large.ID,
    host_alloc_failed.ID,
}
# A finding is dropped beside any of these, which explain its lines better.
_OVERRULED_BY = {
    cuda_handle_failed.ID: {cuda_version_mismatch.ID, cuda_library_missing.ID},
    killed_unconfirmed.ID: {host_oom_kill.ID},
    virtual_not_resident.ID: {host_oom_kill.ID},
}
_OUT_OF_MEMORY = {
    *failure_findings.ARITHMETIC_IDS,
    xla_oom.ID,
    dataset_copied_to_gpu.ID,
    huge_weight_matrix.ID,
    attention_quadratic.ID,
    host_alloc_failed.ID,
    host_oom_kill.ID,
    gpu_held_by_other_process.ID,
}


def explain(pasted: Pasted) -> Report:
    log = Log(pasted)
    found = list(filter(None, hearings.LOG.answers(log)))
    causes = [each for each in found if each.id in _CAUSES_OF_FAILURE]
    others = [each for each in found if each.id not in _CAUSES_OF_FAILURE]
    findings = _sift([*causes, *_failed_allocation(log), *others])
    runs = len(starts.count(log).runs)
    report = Report(
        "nothing-found", "no sign in this log that TensorFlow lacked memory", findings=findings
    )
    report.not_measured, report.facts = pasted.gaps, {"runs": runs}
    telling = [each for each in findings if each.id not in (harmless_noise.ID, known_leak.ID)]
    if telling:
        first = telling[0]
        ran_out = any(each.id in _OUT_OF_MEMORY and each.severity == "problem" for each in telling)
        report.verdict = "harmless" if first.severity == "normal" else first.severity
        report.verdict = "out-of-memory" if ran_out else report.verdict
        report.summary = first.title
    if runs > 1:
        report.details["runs"] = (
            f"this log holds {runs} runs, one after another; each initialised CUDA once"
        )
    return report


def _sift(findings: list[Finding]) -> list[Finding]:
    first: dict[str, Finding] = {}
    for finding in findings:
        if finding.id in first:  # the later one has the figures
            finding.location = finding.location or first[finding.id].location
        first[finding.id] = finding
    kept = [each for each in first.values() if not _OVERRULED_BY.get(each.id, set()) & first.keys()]
    problems = {each.id for each in kept if each.severity == "problem"} - {package_conflict.ID}
    for finding in kept if gpu_held_by_other_process.ID in problems else ():
        if finding.id in failure_findings.ARITHMETIC_IDS:
            failure_findings.yield_to_a_cause(finding)
    if problems - {killed_unconfirmed.ID}:
        kept = [each for each in kept if not each.facts.get(killed_unconfirmed.KERNEL_FACT)]
    if problems - {killed_unconfirmed.ID, host_oom_kill.ID, job_memory_limit.ID}:
        kept = [each for each in kept if each.id != gpu_preallocated.ID]
    return in_order(kept)
