"""Puts a failed allocation to the rules."""

from tensormedic.analysis import hearings
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.oom.failure import Failure
from tensormedic.analysis.rules.oom import (
    many_small_chunks,
    oom_details_missing,
    oversized_tensor,
    pool_exhausted,
    pool_fragmented,
)

ARITHMETIC_IDS = {
    oversized_tensor.ID,
    pool_exhausted.ID,
    pool_fragmented.ID,
    oom_details_missing.ID,
}


def explain_failure(failure: Failure) -> list[Finding]:
    """The root cause first."""
    tensor = next(filter(None, hearings.TENSOR.answers(failure)), None)
    answers = filter(None, hearings.ARITHMETIC.answers(failure))
    arithmetic = next(answers, None) or oom_details_missing.finding(failure)
    pile = many_small_chunks.check(failure)
    if tensor is not None or (pile is not None and arithmetic.id == pool_exhausted.ID):
        yield_to_a_cause(arithmetic)
    return list(filter(None, [tensor, arithmetic, pile]))


def yield_to_a_cause(arithmetic: Finding) -> None:
    """Its figures stay, but its general advice would contradict that of the cause."""
    arithmetic.fix = None
    if arithmetic.id == oom_details_missing.ID:
        arithmetic.severity, arithmetic.title = "warning", "the paste lacks the pool's figures"
        arithmetic.evidence = [e for e in arithmetic.evidence if e != oom_details_missing.ALL_FIT]
