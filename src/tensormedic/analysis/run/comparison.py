"""Says whether a fix worked, from the reports of two runs."""

from dataclasses import dataclass
from typing import Literal

from tensormedic.analysis import words
from tensormedic.analysis.finding import MEMORY_NAMES, Pace, Report

Outcome = Literal["fixed", "better", "same", "worse", "inconclusive"]

# Two runs of one leaking script differ by up to a quarter in their growth.
_GROWTH_NOISE = 1.4
_PEAK_NOISE, _PEAK_NOISE_BYTES = 1.15, 48 * words.MIB


@dataclass(frozen=True)
class Comparison:
    verdict: Outcome
    summary: str
    before: Report
    after: Report


def compare(before: Report, after: Report) -> Comparison:
    return Comparison(*_outcome(before, after), before, after)


def _outcome(before: Report, after: Report) -> tuple[Outcome, str]:
    outcome, summary = _by_trend(before, after)
    has_finished = after.figures.exit_status == 0
    verdicts, change = (before.verdict, after.verdict), _peak_change(before, after)
    if "leak" in verdicts or change is None:
        return outcome, summary
    if before.verdict == "out-of-memory" and after.verdict == "inconclusive" and has_finished:
        return "fixed", f"the first run {_trouble(before)}, and the second finished; {change[1]}"
    if "out-of-memory" in verdicts:  # whose peak is only where it was cut off
        return outcome, f"{summary}; {change[1]}" if outcome == "fixed" else summary
    if "inconclusive" not in verdicts:
        return change[0], f"both runs are healthy; {change[1]}"
    if change[0] != "same" and has_finished and before.figures.exit_status == 0:
        return change[0], f"{change[1]}; {summary} for a leak"
    return outcome, summary


def _by_trend(before: Report, after: Report) -> tuple[Outcome, str]:
    for name, report in (("first", before), ("second", after)):
        if report.verdict == "inconclusive":
            return "inconclusive", f"the {name} run was too short to judge"
    if after.verdict == "healthy":
        if after.figures.exit_status and before.verdict != "healthy":
            return "inconclusive", f"the second run shows no leak, but {after.ending}"
        if before.verdict == "healthy":
            return "same", "both runs are healthy"
        return _is_it_gone(before, after)
    if before.verdict == "healthy":
        return "worse", f"the first run was healthy, and the second {_trouble(after)}"
    if before.verdict != after.verdict:
        return "inconclusive", f"the first run {_trouble(before)}, and the second {_trouble(after)}"
    return _by_growth(before, after)


def _trouble(report: Report) -> str:
    if report.figures.overfills:
        return "has a buffer that does not fit"
    return "leaks" if report.verdict == "leak" else "ran out of memory"


def _is_it_gone(before: Report, after: Report) -> tuple[Outcome, str]:
    old, new = before.figures, after.figures
    if "gpu" in old.leaks and not new.uses_gpu:
        return "inconclusive", "the first run leaked on the GPU, and the second used none"
    if before.verdict == "out-of-memory":
        if not old.overfills and (new.steps or 0) < (old.steps or 0):
            return "inconclusive", "the second run ended before the step at which the first ran out"
        return "fixed", f"the first run {_trouble(before)}, and the second is healthy"
    pace, visible = old.pace or Pace(), new.smallest_visible_bytes_per_s
    # A fix often makes steps faster, so the same leak would show sooner.
    by_time = pace.bytes_per_minute * new.observed_s / words.MINUTE
    would_leak = max(by_time, (pace.bytes_per_step or 0) * (new.steps or 0))
    if by_time and would_leak < visible * new.observed_s:
        too_short = "was too short to show one as slow as the first's"
        return "inconclusive", f"the second run shows no leak, but {too_short}"
    missed = f"one slower than {words.rate(visible)} could have been missed"
    return "fixed", f"the leak is gone; {missed}"


def _by_growth(before: Report, after: Report) -> tuple[Outcome, str]:
    """Compares each kind of memory with itself."""
    old, new = before.figures.leaks, after.figures.leaks
    changes = {MEMORY_NAMES[each]: _change(old.get(each), new.get(each)) for each in old | new}
    if len(changes) <= 1:
        return next(iter(changes.values()), ("same", f"the second run also {_trouble(after)}"))
    moved = {outcome for outcome, _ in changes.values()} - {"same"}
    told = "; ".join(f"on the {name}, {change}" for name, (_, change) in changes.items())
    return "inconclusive" if len(moved) > 1 else next(iter(moved), "same"), told


def _change(before: Pace | None, after: Pace | None) -> tuple[Outcome, str]:
    """Compares by the step where both count steps, since a slower loop leaks less a minute."""
    if before is None or after is None:
        return ("better", "the leak is gone") if before else ("worse", "there is a new leak")
    for old, new, unit in (
        (before.bytes_per_step, after.bytes_per_step, "a step"),
        (before.bytes_per_minute, after.bytes_per_minute, "a minute"),
    ):
        if old and new:
            change = f"from {words.size(old)} to {words.size(new)} {unit}"
            if new * _GROWTH_NOISE < old:
                return "better", f"growth fell {change}, but it still leaks"
            if new > old * _GROWTH_NOISE:
                return "worse", f"growth rose {change}"
            return "same", f"it still leaks; a change {change} is within the noise"
    return "same", "the second run also leaks"


def _peak_change(before: Report, after: Report) -> tuple[Outcome, str] | None:
    """Compares the peaks of RAM, and those of each GPU that both runs used."""
    old, new = ({"RAM": e.figures.peak_bytes or 0, **e.figures.peaks} for e in (before, after))
    pairs = {name: (old[name], new[name]) for name in old if old[name] and new.get(name)}
    moved = {
        name: pair
        for name, pair in pairs.items()
        if max(pair) > max(min(pair) * _PEAK_NOISE, min(pair) + _PEAK_NOISE_BYTES)
    }
    if not moved:
        return ("same", "the peak is about the same") if pairs else None
    told = ", and ".join(
        f"the peak of {name} {'fell' if b < a else 'rose'} from {words.size(a)} to {words.size(b)}"
        for name, (a, b) in moved.items()
    )
    outcomes: set[Outcome] = {"better" if b < a else "worse" for a, b in moved.values()}
    return outcomes.pop() if len(outcomes) == 1 else "inconclusive", told
