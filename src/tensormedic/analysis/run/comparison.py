"""Says whether a fix worked, from the reports of two runs."""

from dataclasses import dataclass
from typing import Literal

from tensormedic.analysis import words
from tensormedic.analysis.finding import Report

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


def figure(report: Report, name: str) -> float:
    value = report.facts.get(name)
    return value if isinstance(value, int | float) else 0


def compare(before: Report, after: Report) -> Comparison:
    return Comparison(*_judge(before, after), before, after)


def _judge(before: Report, after: Report) -> tuple[Outcome, str]:
    for name, report in (("first", before), ("second", after)):
        if report.verdict == "inconclusive":
            return "inconclusive", f"the {name} run was too short to judge"
    if after.verdict == "healthy":
        if after.facts.get("exit_status") and before.verdict != "healthy":
            return "inconclusive", f"the second run shows no leak, but {after.ending}"
        return (
            _by_peak(before, after) if before.verdict == "healthy" else _is_it_gone(before, after)
        )
    if before.verdict == "healthy":
        return "worse", f"the first run was healthy, and the second {_trouble(after)}"
    if before.verdict != after.verdict:
        return "inconclusive", f"the first run {_trouble(before)}, and the second {_trouble(after)}"
    return _by_growth(before, after)


def _trouble(report: Report) -> str:
    return "leaks" if report.verdict == "leak" else "ran out of memory"


def _is_it_gone(before: Report, after: Report) -> tuple[Outcome, str]:
    if before.verdict == "out-of-memory":
        if figure(after, "steps") < figure(before, "steps"):
            return "inconclusive", "the second run ended before the step at which the first ran out"
        return "fixed", "the first run ran out of memory, and the second is healthy"
    visible, rate = (
        figure(after, "smallest_visible_bytes_per_minute"),
        figure(before, "growth_bytes_per_minute"),
    )
    # A fix often makes steps faster, so the same leak would show sooner.
    would_leak = max(
        rate * figure(after, "observed_seconds") / words.MINUTE,
        figure(before, "growth_bytes_per_step") * figure(after, "steps"),
    )
    if rate and would_leak < visible * figure(after, "observed_seconds") / words.MINUTE:
        return (
            "inconclusive",
            "the second run shows no leak, but was too short to show one as slow as the first's",
        )
    return (
        "fixed",
        f"the leak is gone; one slower than {words.rate(visible / words.MINUTE)} could have "
        "been missed",
    )


def _by_growth(before: Report, after: Report) -> tuple[Outcome, str]:
    """By the step where both count steps, since a slower loop leaks less a minute."""
    for name, unit in (
        ("growth_bytes_per_step", "a step"),
        ("growth_bytes_per_minute", "a minute"),
    ):
        old, new = figure(before, name), figure(after, name)
        if old and new:
            change = f"from {words.size(old)} to {words.size(new)} {unit}"
            if new * _GROWTH_NOISE < old:
                return "better", f"growth fell {change}, but it still leaks"
            if new > old * _GROWTH_NOISE:
                return "worse", f"growth rose {change}"
            return "same", f"it still leaks; a change {change} is within the noise"
    return "same", f"the second run also {_trouble(after)}"


def _by_peak(before: Report, after: Report) -> tuple[Outcome, str]:
    old, new = figure(before, "peak_bytes"), figure(after, "peak_bytes")
    change = f"from {words.size(old)} to {words.size(new)}"
    if max(old, new) <= max(min(old, new) * _PEAK_NOISE, min(old, new) + _PEAK_NOISE_BYTES):
        return "same", "both runs are healthy, with about the same peak"
    if new < old:
        return "better", f"both runs are healthy, and the peak fell {change}"
    return "worse", f"both runs are healthy, but the peak rose {change}"
