"""Judges the run of a patched job against the recorded one."""

from typing import Literal

from tensormedic.analysis import words
from tensormedic.analysis.finding import Pace, Report, RunFigures
from tensormedic.analysis.run.comparison import compare

# After "partly", the job has less of its trouble, or has got past it and met another.
Outcome = Literal["proven", "partly", "did-not-help", "crashed", "inconclusive"]

# A rise that is too uneven to be a trend may still be the leak. It surely is at the first share of
# the old rate, and is not at the second.
_LEFT_SHARE, _NOISE_SHARE = 0.5, 0.1
# A run with this much of the recorded one's time, and of its steps, would have shown as much.
_TIME_SHARE, _STEP_SHARE = 0.75, 0.25
# Of the growth's rate over the whole run, which overstates a leak, since the start has none.
_SAVED_SHARE = 0.75
_SAME_STEPS_SHARE = 0.5  # the counts are rough, and to skip half the steps saves only half


def judge(before: Report, after: Report, cap_bytes: int) -> tuple[Outcome, str]:
    """Returns the outcome, with the growth or the peak of both runs."""
    old, new, comparison = before.figures, after.figures, compare(before, after)
    is_peak = before.verdict != "leak" and (old.ran_out or old.pace is None)
    change = _peak(before, after) if is_peak else _growth(before, after)
    is_over = (new.peak_bytes or 0) > cap_bytes
    if is_peak and old.ran_out and new.exit_status == 0 and not new.ran_out and not is_over:
        grows = f"; but {after.summary}" * (after.verdict == "leak")
        return "proven", f"the job now runs to its end; {change}{grows}"
    # What rises in a few seconds with no cause is most often the start-up.
    is_clear = not new.ran_out and not is_over and not (new.leaks and new.is_cause_sure)
    if is_clear and _has_finished_without_it(old, new):
        return "proven", f"the job now gets to its end much sooner; {_peak(before, after)}"
    if after.verdict in ("leak", "out-of-memory"):
        has_moved = comparison.verdict == "better" or _troubles(before) != _troubles(after)
        still = "leaks" if after.verdict == "leak" else "does not fit"
        return "partly" if has_moved else "did-not-help", f"the job {still}; {change}"
    if new.exit_status:
        return "crashed", str(after.ending)
    if is_over:
        return "partly", f"the job went over {words.size(cap_bytes)} for a moment; {change}"
    if before.verdict == "healthy":  # its peak came close to the limit
        return "proven" if comparison.verdict == "better" else "did-not-help", change
    if before.verdict == "leak" and old.pace and after.verdict == "healthy":
        is_long_enough = comparison.verdict == "fixed" or _is_as_long(old, new)
        if not is_long_enough or _has_too_few_steps(old, new):
            return "inconclusive", f"the patched job did too little to show the leak; {change}"
        return (
            _by_what_is_left(old.pace, new, change) if "host" in old.leaks else ("proven", change)
        )
    return (
        ("proven", change)
        if comparison.verdict == "fixed"
        else ("inconclusive", comparison.summary)
    )


def _has_finished_without_it(old: RunFigures, new: RunFigures) -> bool:
    """A cure can make a job too quick to have a trend. The same work then has a lower peak."""
    if old.pace is None or set(old.leaks) != {"host"} or new.exit_status != 0:
        return False
    has_the_steps = (new.steps or 0) >= _SAME_STEPS_SHARE * (old.steps or 0)
    has_same_work = has_the_steps if old.steps else old.exit_status == 0
    leaked = old.pace.bytes_per_minute * old.observed_s / words.MINUTE
    saved = (old.peak_bytes or 0) - (new.peak_bytes or old.peak_bytes or 0)
    return has_same_work and not _is_as_long(old, new) and saved >= _SAVED_SHARE * leaked


def _by_what_is_left(old: Pace, new: RunFigures, change: str) -> tuple[Outcome, str]:
    was, left = old.bytes_per_minute / words.MINUTE, new.drift_bytes_per_s * (not new.is_filling)
    if left > _LEFT_SHARE * was:
        return "did-not-help", change
    if left > max(_NOISE_SHARE * was, new.smallest_visible_bytes_per_s):
        return "inconclusive", f"{change}; only a longer job would show whether that levels off"
    return "proven", change


def _is_as_long(old: RunFigures, new: RunFigures) -> bool:
    has_same_memory = new.uses_gpu or "gpu" not in old.leaks
    return has_same_memory and new.observed_s >= _TIME_SHARE * old.observed_s


def _has_too_few_steps(old: RunFigures, new: RunFigures) -> bool:
    """A patch that only slows the steps down would hide a leak, and not cure it."""
    would_leak = ((old.pace or Pace()).bytes_per_step or 0) * (new.steps or 0)
    is_visible = would_leak >= new.smallest_visible_bytes_per_s * new.observed_s
    return bool(would_leak) and not is_visible and (new.steps or 0) < _STEP_SHARE * (old.steps or 0)


def _troubles(report: Report) -> set[tuple[object, ...]]:
    problems = (each for each in report.findings if each.severity == "problem")
    is_peak = report.verdict == "out-of-memory"  # a leak's line is the one that a patch rewrites
    return {(e.id, is_peak and e.location and e.location.source) for e in problems}


def _growth(before: Report, after: Report) -> str:
    old, new = before.figures, after.figures
    was, now = (
        words.rate(e.pace.bytes_per_minute / words.MINUTE if e.pace else e.drift_bytes_per_s)
        for e in (old, new)
    )
    if new.pace is None and "gpu" in old.leaks:
        now = f"under {words.rate(new.smallest_visible_bytes_per_s)}"
    bound = ", toward a bound that fits" * (new.is_filling and after.verdict == "healthy")
    return f"growth was {was}, and is {now} over {words.duration(new.observed_s)}{bound}"


def _peak(before: Report, after: Report) -> str:
    name = max(before.figures.peaks, key=lambda each: each != "RAM", default="RAM")
    old, new = (
        words.size(each.figures.peaks.get(name) or each.figures.peak_bytes or 0)
        + " when it was cut off" * (each.verdict == "out-of-memory")
        for each in (before, after)
    )
    return f"the peak of {name} was {old}, and is {new}"
